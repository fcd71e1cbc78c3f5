package io.tarn.store.lookup;

import io.tarn.store.column.BatchReader;
import io.tarn.store.schema.TableSchema;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Copies pieces of data files onto a shelf. Thread-safe. */
record PieceLoader(Scratch scratch, Shelf shelf) {
  /** The piece, pinned, or null if it is not worth the space or the scratch folder fails. */
  @Nullable Piece load(
      TableSchema schema,
      RowSource source,
      Fences fences,
      Shelf.FileSlots slots,
      int number,
      long round) {
    try (Shelf.Claim claim = scratch.usable() ? shelf.claim(slots, number, round) : null) {
      if (claim == null) {
        return null;
      }
      long from = fences.firstRow(number);
      long to = fences.firstRow(number + 1);
      try (BatchReader rows = source.open(schema.fields(), from, to)) {
        Piece piece =
            PieceWriter.write(
                scratch, rows, (int) (to - from), schema.keyColumns(), claim::reserve);
        if (piece != null) {
          claim.fill(piece);
        }
        return piece;
      }
    } catch (IOException e) {
      scratch.failed(e);
      return null;
    }
  }
}
