package io.tarn.connect.host;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a message without a schema may have a number that a long or a double cannot hold,
 * in much less time than parsing it again would take. Digits within a text can be a false alarm.
 */
final class LongNumbers {
  /** A double keeps 15 digits, so no shorter run of digits and a point loses any. */
  private static final int SHORTEST = 17;

  private static final byte[] LARGEST_LONG = Long.toString(Long.MAX_VALUE).getBytes(US_ASCII);

  private LongNumbers() {}

  static boolean mayBeIn(byte[] json, Object converted) {
    // Every run that is long enough covers one of these places.
    for (int at = SHORTEST - 1; at < json.length; at += SHORTEST) {
      if (isOfNumber(json[at])) {
        int from = at;
        while (from > 0 && isOfNumber(json[from - 1])) {
          from--;
        }
        while (at < json.length && isOfNumber(json[at])) {
          at++;
        }
        if (at - from >= SHORTEST && isTooLong(json, from, at)) {
          return true;
        }
      }
    }
    return hasOverflowed(converted);
  }

  private static boolean isOfNumber(byte b) {
    return (b >= '0' && b <= '9') || b == '.';
  }

  private static boolean isTooLong(byte[] json, int from, int to) {
    for (int at = from; at < to; at++) {
      if (json[at] == '.') {
        return true;
      }
    }
    return to - from > LARGEST_LONG.length
        || (to - from == LARGEST_LONG.length
            && Arrays.compare(json, from, to, LARGEST_LONG, 0, LARGEST_LONG.length) > 0);
  }

  /** A large exponent takes few digits. */
  private static boolean hasOverflowed(@Nullable Object value) {
    Iterable<?> inner =
        value instanceof Map<?, ?> map ? map.values() : value instanceof List<?> list ? list : null;
    if (inner == null) {
      return false;
    }
    for (Object each : inner) {
      if (each instanceof Double number
          ? number.isInfinite()
          : !(each instanceof String || each instanceof Long) && hasOverflowed(each)) {
        return true;
      }
    }
    return false;
  }
}
