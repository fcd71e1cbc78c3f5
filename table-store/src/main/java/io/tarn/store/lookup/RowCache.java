package io.tarn.store.lookup;

import io.tarn.store.column.Batch;
import io.tarn.store.combine.EngineOptions;
import io.tarn.store.datafile.DataFileOptions;
import io.tarn.store.environment.Environment;
import io.tarn.store.merge.ReadOptions;
import io.tarn.store.schema.TableSchema;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The cache of one reader of rows by key. Thread-safe.
 *
 * <p>{@link LookupCache} prepares each search for thousands of keys, which is most of the cost of
 * one. Where a key's newest version is simply its row, the space goes to pieces that {@link
 * NewestVersions} probes directly, and only keys whose piece has no room take the general way.
 */
public final class RowCache implements AutoCloseable {
  /** Which search the space goes to. */
  private enum Use {
    DIRECT,
    GENERAL,
    NONE
  }

  private final Use use;
  private final LookupCache general;
  private final Scratch scratch;
  private final Shelf shelf;

  public RowCache(TableSchema schema, Path folder, long maxBytes, Environment environment) {
    use = use(schema);
    general = new LookupCache(folder, use == Use.GENERAL ? maxBytes : 0, environment);
    scratch = new Scratch(folder, environment);
    shelf = new Shelf(Shelf.Limits.of(use == Use.DIRECT ? maxBytes : 0));
  }

  /** False once the table's options call for another kind of search. */
  public boolean suits(TableSchema schema) {
    return use == use(schema);
  }

  @Override
  public void close() {
    general.close();
    shelf.close();
  }

  LookupCache general() {
    return general;
  }

  boolean probesDirectly() {
    return shelf.hasSpace();
  }

  long nextRound() {
    return shelf.nextRound();
  }

  /** The piece that can hold a key, pinned, or null if it has no room. */
  @Nullable Piece pin(StoredFile stored, StoredFile.Identity identity, Batch key, long round) {
    Shelf.FileSlots slots = shelf.slotsOf(identity);
    Fences fences = slots.fences();
    if (fences == null) {
      fences = shelf.install(slots, Fences.read(stored, stored, Fences.MAX_PIECE_ROWS));
    }
    int number = fences.pieceOf(key, 0, 0);
    Piece piece = shelf.pin(slots, number, round);
    return piece != null
        ? piece
        : new PieceLoader(scratch, shelf)
            .load(stored.schema(), stored, fences, slots, number, round);
  }

  private static Use use(TableSchema schema) {
    // Pieces hold rows in plain.
    if (DataFileOptions.isEncrypted(schema)) {
      return Use.NONE;
    }
    boolean newestWins =
        !EngineOptions.combines(schema)
            && !ReadOptions.hasVectors(schema)
            && schema.sequenceColumns().length == 0;
    return newestWins ? Use.DIRECT : Use.GENERAL;
  }
}
