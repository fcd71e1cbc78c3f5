package io.tarn.store.write;

import io.tarn.store.column.Batch;
import io.tarn.store.schema.TableSchema;
import io.tarn.table.RowKind;
import java.util.stream.IntStream;

/** What one bucket's keys need written, given each key's stored row and its new last version. */
final class NetChanges {
  private final Batch batch;
  private final boolean exact;
  private final int[] allColumns;
  private final int[] movingPartition;
  private final Selection versions;
  private final Selection changelog;
  private final Selection departures = new Selection(0);

  NetChanges(TableSchema schema, Batch batch, int keys) {
    this.batch = batch;
    exact = ChangelogMode.of(schema) == ChangelogMode.LOOKUP;
    allColumns = IntStream.range(0, batch.width()).toArray();
    movingPartition = schema.isCrossPartition() ? schema.partitionColumns() : new int[0];
    versions = new Selection(keys);
    changelog = new Selection(exact ? 2 * keys : 0);
  }

  void add(Arrangement.Group keys, int[] stored, Fold fold) {
    for (int key = keys.from(); key < keys.to(); key++) {
      if (fold.isWritten(key, stored[key])) {
        add(stored[key], fold.latest(key));
      }
    }
  }

  private void add(int stored, int latest) {
    boolean existed = stored != Fold.NONE && !batch.retracts(stored);
    if (existed && batch.compare(movingPartition, stored, batch, latest) != 0) {
      departures.add(stored, RowKind.DELETE.code());
      existed = false;
    }
    boolean exists = !batch.retracts(latest);
    versions.add(latest, (exists ? RowKind.INSERT : RowKind.DELETE).code());
    if (!exact) {
      return;
    }
    if (existed && exists) {
      if (batch.compare(allColumns, stored, batch, latest) != 0) {
        changelog.add(stored, RowKind.UPDATE_BEFORE.code());
        changelog.add(latest, RowKind.UPDATE_AFTER.code());
      }
    } else if (existed) {
      changelog.add(stored, RowKind.DELETE.code());
    } else if (exists) {
      changelog.add(latest, RowKind.INSERT.code());
    }
  }

  /** Each key's last version, deletes included. */
  Selection versions() {
    return versions;
  }

  /** Deletes for the partitions that rows have left. They belong in the changelog too. */
  Selection departures() {
    return departures;
  }

  Selection changelog() {
    return changelog;
  }
}
