package io.tarn.connect.input;

import io.tarn.store.snapshot.InputPosition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the warehouse holds of one input partition, and so where reading has to start. Pure.
 *
 * @param tables those that the partition's topic feeds
 * @param group what the consumer group has committed, which is only a hint
 * @param inherited whether the tables were fed before checkpoints were kept
 */
record Holdings(
    Optional<Checkpoint> checkpoint,
    List<Table> tables,
    Optional<GroupOffset> group,
    boolean inherited) {
  /**
   * @param position null if the table has nothing from the partition
   * @param replaying whether a rollback has asked for records that the table has yet to get again
   * @param ledgerExpired whether the table has lost its offsets, though not its rows
   */
  record Table(
      String id, @Nullable InputPosition position, boolean replaying, boolean ledgerExpired) {}

  /**
   * @param from the checkpoint to read on from
   * @param needed the first offset that a table lacks. Kafka may have deleted those before it
   * @param unread whether nothing says that the partition has ever been read
   */
  record Start(Checkpoint from, long needed, boolean unread) {}

  /** The highest offset that any table holds, or 0. */
  long highestStored() {
    return reached().values().stream().mapToLong(Long::longValue).max().orElse(0);
  }

  /** By the table's id. */
  Map<String, Long> reached() {
    Map<String, Long> reached = new HashMap<>();
    for (Table table : tables) {
      if (table.position() != null) {
        reached.put(table.id(), table.position().nextOffset());
      }
    }
    return reached;
  }

  Start start(long logStart, String filters) {
    Checkpoint known = checkpoint.orElseGet(() -> withoutCheckpoint(logStart, filters));
    long from = known.reset() ? 0 : known.offset();
    long needed = tables.isEmpty() ? known.offset() : Long.MAX_VALUE;
    long synced = known.syncedMillis();
    for (Table table : tables) {
      InputPosition position = table.position();
      long has = position == null ? known.origin() : position.nextOffset();
      boolean wentBack =
          checkpoint.isPresent()
              ? has < known.tables().getOrDefault(table.id(), 0L)
              : table.replaying();
      wentBack &= !table.ledgerExpired();
      if (wentBack) {
        from = Math.min(from, has);
        synced = position == null ? synced : Math.min(synced, Math.max(0, position.timestamp()));
      }
      needed = Math.min(needed, wentBack ? has : Math.max(has, known.offset()));
    }
    // Moving the group back or deleting it reads again for a table whose marker has been deleted.
    boolean unmarked =
        !tables.stream().map(Table::id).toList().containsAll(known.tables().keySet());
    from = Math.min(from, foreignGroupOffset().orElse(unmarked && group.isEmpty() ? 0 : from));
    boolean refiltered = known.refiltered() || !known.filters().equals(filters);
    if (!known.filters().equals(filters)) {
      // Each table's last record shows whether it now goes elsewhere.
      long last = known.tables().values().stream().min(Long::compare).orElse(0L) - 1;
      from = Math.min(from, Math.max(last, known.origin()));
    }
    from = Math.max(from, logStart);
    return new Start(
        new Checkpoint(
            known.origin(),
            from,
            reached(),
            filters,
            refiltered && from > known.origin(),
            reached().isEmpty() ? Checkpoint.FRESH : synced,
            false),
        needed,
        needed == 0 && reached().isEmpty() && checkpoint.filter(c -> !c.reset()).isEmpty());
  }

  /**
   * How far the partition has been read by whichever task has it now. The checkpoint can be a
   * minute behind.
   */
  long readUpTo(long logStart) {
    long stored = start(logStart, "").needed();
    long committed = group.filter(GroupOffset::isByTask).map(GroupOffset::offset).orElse(0L);
    return Math.max(logStart, Math.max(stored, committed));
  }

  private Checkpoint withoutCheckpoint(long logStart, String filters) {
    long offset = 0;
    if (inherited) {
      // The group stops before a transaction's last marker, and nothing recorded that it was one.
      offset =
          foreignGroupOffset()
              .map(committed -> committed + 1 == logStart ? logStart : committed)
              .orElse(Math.min(highestStored(), logStart));
    }
    return Checkpoint.at(0, filters).movedTo(offset, Map.of(), Checkpoint.FRESH);
  }

  private Optional<Long> foreignGroupOffset() {
    return group.filter(committed -> !committed.isByTask()).map(GroupOffset::offset);
  }
}
