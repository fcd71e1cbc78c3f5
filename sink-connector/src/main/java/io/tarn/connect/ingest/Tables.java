package io.tarn.connect.ingest;

import io.tarn.connect.input.Markers;
import io.tarn.connect.input.Markers.Marker;
import io.tarn.connect.input.PartitionProgress;
import io.tarn.connect.input.ResetStamp;
import io.tarn.connect.metrics.TaskMetrics;
import io.tarn.connect.worker.WorkerResources.Share;
import io.tarn.store.snapshot.TableState;
import io.tarn.store.storage.StorageException;
import io.tarn.store.storage.Storages;
import io.tarn.table.TableName;
import io.tarn.table.TarnException;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The tables of one task: those that it has written, and those that markers say its topics feed, so
 * that an idle table is still published and compacted after a restart. For the task's thread.
 */
final class Tables implements AutoCloseable {
  private static final long TEND_MILLIS = 5000;

  private final Share share;
  private final TaskMetrics metrics;
  private final Markers markers;
  private final ResetStamp resets;
  private final Map<TableName, FedTable> tables = new LinkedHashMap<>();
  private final Set<String> uncheckedTopics = new LinkedHashSet<>();
  private boolean storageChecked;
  private long nextTending;

  Tables(Share share, TaskMetrics metrics) {
    this.metrics = metrics;
    this.share = share;
    markers = new Markers(share.storage(), share.settings().connector());
    resets = new ResetStamp(share.storage(), markers);
    nextTending = share.environment().clock().ticks();
  }

  FedTable get(TableName name) {
    return tables.computeIfAbsent(name, absent -> new FedTable(share, name, markers, metrics));
  }

  /** The topic's markers are read by the next {@link #tend}, where a failure can be retried. */
  void follow(String topic) {
    uncheckedTopics.add(topic);
  }

  List<TableName> fedBy(String topic) {
    return markers.list(topic).stream().map(Marker::table).toList();
  }

  void tend(Collection<PartitionProgress> open) {
    resets.stamp(open);
    if (!storageChecked) {
      Storages.checkCanCommit(share.storage(), share.environment());
      storageChecked = true;
    }
    for (Iterator<String> topics = uncheckedTopics.iterator(); topics.hasNext(); topics.remove()) {
      check(topics.next());
    }
    long now = share.environment().clock().ticks();
    if (now >= nextTending) {
      nextTending = now + TEND_MILLIS;
      for (FedTable table : tables.values()) {
        table.tend();
        // Without this, a rollback would go unnoticed until the table's next record.
        table
            .store()
            .history()
            .cachedHead()
            .map(TableState::ledger)
            .filter(ledger -> ledger.epoch() > 0)
            .ifPresent(
                ledger ->
                    open.forEach(
                        partition -> table.continuity().requireReplayed(ledger, partition)));
      }
    }
  }

  /** A table that is dropped under a task fails in many ways. This finds the one with a remedy. */
  RuntimeException explain(RuntimeException failure) {
    if (failure instanceof StorageException || failure instanceof RefusedRecordException) {
      return failure;
    }
    for (FedTable table : tables.values()) {
      try {
        table.continuity().requireSameTable(table.store().schemas().latest().orElse(null));
      } catch (StorageException outage) {
        break;
      } catch (TarnException cause) {
        return cause;
      }
    }
    return failure;
  }

  private void check(String topic) {
    for (Marker marker : markers.list(topic)) {
      FedTable table = get(marker.table());
      if (!marker.matches(table.store())) {
        throw markers.gone(marker, topic);
      }
      table.continuity().recall(topic, marker);
      table.open();
    }
  }

  @Override
  public void close() {
    tables.values().forEach(FedTable::close);
  }
}
