package io.tarn.convert.json;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Reads text eight bytes at a time. The text must be padded: a zero byte ends it, which no rule of
 * JSON accepts, so that no loop needs a limit, and there is room after that for whole words.
 */
final class Words {
  static final long ONES = 0x0101010101010101L;
  static final int COPIED = 2 * Long.BYTES;

  /** The zero, and two words that start just after it. */
  static final int PADDING = 1 + 2 * Long.BYTES;

  private static final long HIGH_BITS = ONES << 7;
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  // Four letters, as the low half of a word.
  static final int NULL = 'n' | ('u' << 8) | ('l' << 16) | ('l' << 24);
  static final int TRUE = 't' | ('r' << 8) | ('u' << 16) | ('e' << 24);
  static final int ALSE = 'a' | ('l' << 8) | ('s' << 16) | ('e' << 24);

  private Words() {}

  static byte[] padded(byte[] text) {
    return Arrays.copyOf(text, text.length + PADDING);
  }

  static long at(byte[] bytes, int at) {
    return (long) LONGS.get(bytes, at);
  }

  /**
   * Short text is copied as {@link #COPIED} bytes, which spares a call and a guess at its length.
   */
  static void copy(byte[] source, int from, byte[] target, int at, int length) {
    if (length > COPIED) {
      System.arraycopy(source, from, target, at, length);
      return;
    }
    LONGS.set(target, at, at(source, from));
    LONGS.set(target, at + Long.BYTES, at(source, from + Long.BYTES));
  }

  /** The next quote, backslash, control character or byte outside ASCII. */
  static int endOfPlainText(byte[] bytes, int from) {
    for (int at = from; ; at += Long.BYTES) {
      long word = at(bytes, at);
      // A borrow can set bits only above the first match, and only that one is used.
      long quotes = (word ^ ('"' * ONES)) - ONES;
      long backslashes = (word ^ ('\\' * ONES)) - ONES;
      long matches = (word | (word - ' ' * ONES) | quotes | backslashes) & HIGH_BITS;
      if (matches != 0) {
        return at + (Long.numberOfTrailingZeros(matches) >>> 3);
      }
    }
  }

  static int endOfDigits(byte[] bytes, int from) {
    for (int at = from; ; at += Long.BYTES) {
      long values = at(bytes, at) ^ ('0' * ONES);
      long others = (values | (values + (0x80 - 10) * ONES)) & HIGH_BITS;
      if (others != 0) {
        return at + (Long.numberOfTrailingZeros(others) >>> 3);
      }
    }
  }

  /** The value of one to 19 digits, which wraps if it needs the sign's bit. */
  static long number(byte[] bytes, int from, int to) {
    int leading = ((to - from - 1) & (Long.BYTES - 1)) + 1;
    long value = eightDigits(at(bytes, from) << (Long.SIZE - Byte.SIZE * leading));
    for (int at = from + leading; at != to; at += Long.BYTES) {
      value = value * 100_000_000 + eightDigits(at(bytes, at));
    }
    return value;
  }

  /** Joins neighbouring digits into pairs, then fours, then all eight. */
  private static long eightDigits(long word) {
    long digits = word & (0x0F * ONES);
    long pairs = ((digits * (10 * (1 << 8) + 1)) >>> 8) & 0x00FF00FF00FF00FFL;
    long fours = ((pairs * (100 * (1 << 16) + 1)) >>> 16) & 0x0000FFFF0000FFFFL;
    return (fours * (10_000 * (1L << 32) + 1)) >>> 32;
  }
}
