package io.tarn.convert.json;

import io.tarn.convert.source.Passage;
import io.tarn.convert.source.Transfer;
import io.tarn.convert.source.UtcText;
import io.tarn.store.column.Batch;
import io.tarn.store.column.Column;

/** Copies checked tokens into columns. Each method declines what it cannot copy exactly. */
final class JsonCells {
  private static final long MAX_EXACT_DOUBLE = 1L << 53;

  /** The bits of a double that a float lacks. */
  private static final long BELOW_FLOAT = (1L << 29) - 1;

  private JsonCells() {}

  /**
   * Does {@link JsonImage#copyPlain} for the object at {@code start}. It is too long for the JIT to
   * inline, and so is compiled only once.
   */
  static int copyPlain(
      byte[] bytes,
      int start,
      Token[] fields,
      Passage[] passages,
      int first,
      Batch batch,
      int row) {
    for (int i = first; i != passages.length; i++) {
      Passage passage = passages[i];
      Token token = fields[passage.field()];
      int kind = token.kind;
      if (kind == Scanner.NULL) {
        continue;
      }
      Transfer transfer = passage.transfer();
      Transfer.Mode mode = transfer.mode();
      int from = start + token.from;
      int to = start + token.to;
      long slot;
      if (kind == Scanner.INTEGER && mode == Transfer.Mode.INTEGER) {
        slot = JsonNumbers.integer(bytes, from, to);
        if (slot == JsonNumbers.TOO_LONG || slot < transfer.min() || slot > transfer.max()) {
          return i;
        }
      } else if (kind == Scanner.STRING && mode == Transfer.Mode.TEXT) {
        int length = to - from - 2;
        if (passage.doubts(length, bytes[from + 1])) {
          return i;
        }
        Column column = batch.column(passage.column());
        Words.copy(
            bytes, from + 1, column.reserve(length + Words.COPIED), column.heapSize(), length);
        slot = Column.slot(column.claim(length), length);
      } else if (kind == Scanner.FRACTION && mode == Transfer.Mode.DOUBLE) {
        double value = JsonNumbers.shortDecimal(bytes, from, to);
        if (Double.isNaN(value)) {
          return i;
        }
        slot = Double.doubleToRawLongBits(value);
      } else if (kind <= Scanner.TRUE && mode == Transfer.Mode.BOOLEAN) {
        slot = (long) kind - Scanner.FALSE;
      } else {
        return i;
      }
      batch.column(passage.column()).setLong(row, slot);
    }
    return passages.length;
  }

  /** Copies a token of any kind but null. */
  static boolean copy(
      byte[] bytes,
      int from,
      int to,
      int kind,
      JsonNumbers numbers,
      Transfer transfer,
      Column column,
      int row) {
    return switch (kind) {
      case Scanner.INTEGER ->
          transfer.mode() == Transfer.Mode.INTEGER
              ? integer(bytes, from, to, transfer, column, row)
              : wholeFloating(bytes, from, to, transfer, column, row);
      case Scanner.FRACTION -> floating(numbers.floating(bytes, from, to), transfer, column, row);
      case Scanner.STRING -> string(bytes, from + 1, to - 1, transfer, column, row);
      case Scanner.ESCAPED_STRING -> escapedString(bytes, from + 1, to - 1, transfer, column, row);
      case Scanner.TRUE, Scanner.FALSE -> flag(kind == Scanner.TRUE, transfer, column, row);
      default -> false;
    };
  }

  private static boolean integer(
      byte[] bytes, int from, int to, Transfer transfer, Column column, int row) {
    long value = JsonNumbers.integer(bytes, from, to);
    return value != JsonNumbers.TOO_LONG && transfer.setInteger(value, column, row);
  }

  private static boolean wholeFloating(
      byte[] bytes, int from, int to, Transfer transfer, Column column, int row) {
    long value = JsonNumbers.integer(bytes, from, to);
    return value >= -MAX_EXACT_DOUBLE
        && value <= MAX_EXACT_DOUBLE
        && floating((double) value, transfer, column, row);
  }

  private static boolean floating(double value, Transfer transfer, Column column, int row) {
    if (transfer.mode() == Transfer.Mode.DOUBLE && !Double.isNaN(value)) {
      column.setDouble(row, value);
      return true;
    }
    if (transfer.mode() == Transfer.Mode.FLOAT && roundsSafely(value)) {
      column.setDouble(row, (float) value);
      return true;
    }
    return false;
  }

  /** Halfway between two floats, only the digits say which is nearer. */
  private static boolean roundsSafely(double value) {
    double size = Math.abs(value);
    return (size == 0 || (size >= Float.MIN_NORMAL && size <= Float.MAX_VALUE))
        && (Double.doubleToRawLongBits(value) & BELOW_FLOAT) != BELOW_FLOAT / 2 + 1;
  }

  private static boolean flag(boolean value, Transfer transfer, Column column, int row) {
    if (transfer.mode() != Transfer.Mode.BOOLEAN) {
      return false;
    }
    column.setLong(row, value ? 1 : 0);
    return true;
  }

  private static boolean string(
      byte[] bytes, int from, int to, Transfer transfer, Column column, int row) {
    if (transfer.mode() == Transfer.Mode.TEXT) {
      column.setBytes(row, bytes, from, to - from);
      return true;
    }
    return switch (transfer.mode()) {
      case INSTANT -> UtcText.copy(bytes, from, to, column, row);
      case BYTES, DECIMAL -> binary(bytes, from, to, transfer, column, row);
      default -> false;
    };
  }

  private static boolean escapedString(
      byte[] bytes, int from, int to, Transfer transfer, Column column, int row) {
    if (transfer.mode() != Transfer.Mode.TEXT) {
      return false;
    }
    byte[] heap = column.reserve(to - from);
    int start = column.heapSize();
    column.setReserved(row, JsonStrings.unescape(bytes, from, to, heap, start) - start);
    return true;
  }

  private static boolean binary(
      byte[] bytes, int from, int to, Transfer transfer, Column column, int row) {
    byte[] heap = column.reserve(to - from);
    int start = column.heapSize();
    int end = JsonStrings.base64(bytes, from, to, heap, start);
    if (end >= 0 && transfer.mode() == Transfer.Mode.BYTES) {
      column.setReserved(row, end - start);
      return true;
    }
    if (end <= start || end - start > Long.BYTES) {
      return false;
    }
    long unscaled = heap[start];
    for (int at = start + 1; at < end; at++) {
      unscaled = unscaled << 8 | (heap[at] & 0xFF);
    }
    return transfer.setDecimal(unscaled, column, row);
  }
}
