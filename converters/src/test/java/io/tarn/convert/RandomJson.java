package io.tarn.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Seeded values for {@link Source}'s types, and seeded damage to documents. */
final class RandomJson {
  private static final byte[] MARKS = "\"\\{}[],: \n0189.-+eEutfnl/".getBytes(UTF_8);

  static final Map<String, Function<Random, Object>> TYPES = new TreeMap<>();

  static {
    TYPES.put("int8", r -> r.nextInt(-128, 128));
    TYPES.put("int32", r -> r.nextInt() >> r.nextInt(32));
    TYPES.put("int64", r -> r.nextLong() >> r.nextInt(64));
    TYPES.put("boolean", Random::nextBoolean);
    TYPES.put("float", r -> (float) (r.nextGaussian() * Math.pow(10, r.nextInt(-9, 9))));
    TYPES.put(
        "double",
        r ->
            r.nextBoolean()
                ? r.nextInt(99_999) / 100.0
                : r.nextGaussian() * Math.pow(10, r.nextInt(-300, 300)));
    TYPES.put("string", r -> "'" + text(r) + "'");
    TYPES.put("bytes", r -> base64(r, r.nextInt(9)));
    TYPES.put("decimal(18,3)", r -> base64(r, r.nextInt(1, 8)));
    TYPES.put("decimal(38,9)", r -> base64(r, r.nextInt(1, 16)));
    TYPES.put("time.Date", r -> r.nextInt(-99_999, 99_999));
    TYPES.put("connect.Timestamp", r -> r.nextLong() >> 20);
    TYPES.put("time.MicroTimestamp", r -> r.nextLong() >> 8);
    TYPES.put(
        "time.ZonedTimestamp",
        r ->
            "'"
                + Instant.ofEpochSecond(
                    r.nextLong() >> 27, r.nextInt(3) * 1000L * r.nextInt(400_000))
                + "'");
    TYPES.put("[int64]", r -> r.longs(r.nextInt(1, 4)).boxed().toList());
  }

  private RandomJson() {}

  private static String text(Random random) {
    List<String> parts =
        List.of("a", "word ", "é", "日本", "😀", "\\n", "\\\"", "\\\\", "\\u0000", "}", "/");
    return random
        .ints(random.nextInt(12), 0, parts.size())
        .mapToObj(parts::get)
        .collect(Collectors.joining());
  }

  private static String base64(Random random, int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return "'" + Base64.getEncoder().encodeToString(bytes) + "'";
  }

  static byte[] mutate(byte[] original, Random random) {
    byte[] bytes = original;
    for (int edits = 1 + random.nextInt(2); edits > 0; edits--) {
      int at = random.nextInt(bytes.length);
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      out.write(bytes, 0, at);
      if (at == 0 || random.nextInt(4) > 0) {
        out.write(random.nextBoolean() ? MARKS[random.nextInt(MARKS.length)] : random.nextInt(256));
      }
      int rest = random.nextInt(30) == 0 ? bytes.length : at + random.nextInt(2);
      out.write(bytes, rest, bytes.length - rest);
      bytes = out.toByteArray();
    }
    return bytes;
  }
}
