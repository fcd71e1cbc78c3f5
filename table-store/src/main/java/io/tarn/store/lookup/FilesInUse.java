package io.tarn.store.lookup;

import io.tarn.store.TableStore;
import io.tarn.store.manifest.DataFile;
import io.tarn.store.row.BucketId;
import io.tarn.store.schema.TableSchema;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The cached files that one writer searches. The cache frees a file's copy once all writers that
 * searched it have moved on. For one thread at a time.
 */
public final class FilesInUse {
  private final Shelf shelf;
  private final Map<BucketId, List<Shelf.FileSlots>> byBucket = new HashMap<>();
  private int bucketsAfterPruning;

  FilesInUse(Shelf shelf) {
    this.shelf = shelf;
  }

  /** These are now all of the bucket's files, as the writer sees it. */
  public void set(TableStore store, TableSchema schema, BucketId bucket, List<DataFile> files) {
    List<Shelf.FileSlots> cached = new ArrayList<>();
    for (DataFile file : files) {
      Shelf.FileSlots slots = shelf.join(new StoredFile(store, schema, bucket, file).identity());
      if (slots != null) {
        cached.add(slots);
      }
    }
    List<Shelf.FileSlots> former =
        cached.isEmpty() ? byBucket.remove(bucket) : byBucket.put(bucket, cached);
    if (former != null) {
      former.forEach(shelf::leave);
    }
    if (byBucket.size() > 2 * bucketsAfterPruning) {
      prune();
    }
  }

  /** Old partitions are never searched again, and must not hold what the shelf has let go. */
  private void prune() {
    byBucket.values().forEach(files -> files.removeIf(shelf::isDropped));
    byBucket.values().removeIf(List::isEmpty);
    bucketsAfterPruning = byBucket.size();
  }

  /** Uses no file any more, but leaves the copies for the next writer. */
  public void clear() {
    byBucket.values().forEach(files -> files.forEach(shelf::leaveInPlace));
    byBucket.clear();
  }
}
