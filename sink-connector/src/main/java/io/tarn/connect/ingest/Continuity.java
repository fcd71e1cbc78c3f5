package io.tarn.connect.ingest;

import io.tarn.connect.input.Markers;
import io.tarn.connect.input.Markers.Marker;
import io.tarn.connect.input.PartitionProgress;
import io.tarn.connect.input.ResetStamp;
import io.tarn.store.TableStore;
import io.tarn.store.commit.StaleWorkException;
import io.tarn.store.schema.SchemaOptions;
import io.tarn.store.schema.TableSchema;
import io.tarn.store.snapshot.InputPartition;
import io.tarn.store.snapshot.InputPosition;
import io.tarn.store.snapshot.Ledger;
import io.tarn.store.snapshot.Replay;
import io.tarn.store.snapshot.TableState;
import io.tarn.table.TarnException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Notices when a table loses records that a running task has consumed for it: it is dropped,
 * replaced or rolled back. Going on as if nothing had happened would leave a gap. Thread-safe.
 */
final class Continuity {
  private final TableStore store;
  private final Markers markers;
  private final ResetStamp resets;
  private final String connector;
  private final Map<String, String> tableIdByTopic = new ConcurrentHashMap<>();
  private volatile Ledger seen = Ledger.EMPTY;

  Continuity(TableStore store, Markers markers, String connector) {
    this.store = store;
    this.markers = markers;
    resets = new ResetStamp(store.storage(), markers);
    this.connector = connector;
  }

  /** Takes note of a marker that an earlier task left. */
  void recall(String topic, Marker marker) {
    tableIdByTopic.put(topic, marker.tableId());
  }

  /** Must precede each commit of the topic's records. */
  void mark(String topic) {
    TableSchema schema = store.cachedHead().schema();
    if (!idOf(schema).equals(tableIdByTopic.get(topic))) {
      schema = store.head().schema();
      markers.write(topic, store, schema);
      tableIdByTopic.put(topic, idOf(schema));
    }
  }

  void committed(Ledger ledger) {
    seen = ledger;
  }

  /** Throws if {@code newest} is not of the table that was fed. Null says that there is none. */
  void requireSameTable(@Nullable TableSchema newest) {
    for (String topic : new TreeSet<>(tableIdByTopic.keySet())) {
      if (newest == null || !idOf(newest).equals(tableIdByTopic.get(topic))) {
        for (Marker marker : markers.list(topic)) {
          if (marker.table().equals(store.name()) && !marker.matches(store)) {
            throw markers.gone(marker, topic);
          }
        }
        tableIdByTopic.remove(topic);
      }
    }
  }

  /** The ledger to filter the partition's next records by. Throws if they must not be taken. */
  Ledger ledgerFor(PartitionProgress progress) {
    Ledger ledger = ledger();
    resets.requireCurrent(progress);
    requireReplayed(ledger, progress);
    return ledger;
  }

  /** The newest ledger. Throws if snapshots that this task has seen have been removed. */
  Ledger ledger() {
    Ledger before = seen;
    Ledger now = store.findHead().map(TableState::ledger).orElse(Ledger.EMPTY);
    if (now.tableId().equals(before.tableId()) && now.epoch() <= before.epoch()) {
      List<String> behind = new ArrayList<>();
      before
          .inputs(connector)
          .forEach(
              (partition, position) -> {
                long next = furthest(now, partition);
                if (next < position.nextOffset()) {
                  behind.add(partition + " to " + next);
                }
              });
      if (!behind.isEmpty()) {
        throw new TarnException(
            "Another tool has rolled %s back, so records that were consumed are missing from it. To load them again, stop the connector and move its consumer group with Kafka's tools: %s. Connect's REST API would load the topic's other tables again too. To go on without them, restart the task."
                .formatted(store.name(), String.join(", ", behind)));
      }
    }
    seen = now;
    return now;
  }

  /** Another connector may have adopted the partition. */
  private static long furthest(Ledger ledger, InputPartition partition) {
    return ledger.inputs().values().stream()
        .map(positions -> positions.get(partition))
        .filter(Objects::nonNull)
        .mapToLong(InputPosition::nextOffset)
        .max()
        .orElse(0);
  }

  /** Causes a rewind, once, if a rollback has asked for the partition's records again. */
  void requireReplayed(Ledger ledger, PartitionProgress progress) {
    TopicPartition partition = progress.partition();
    OptionalLong from =
        Replay.pending(
            ledger, connector, new InputPartition(partition.topic(), partition.partition()));
    if (from.isPresent() && progress.replay(store.name(), ledger.epoch(), from.getAsLong())) {
      throw new StaleWorkException(
          "%s was rolled back to offset %d of %s"
              .formatted(store.name(), from.getAsLong(), partition));
    }
  }

  private static String idOf(TableSchema schema) {
    return schema.options().getOrDefault(SchemaOptions.TABLE_ID, "");
  }
}
