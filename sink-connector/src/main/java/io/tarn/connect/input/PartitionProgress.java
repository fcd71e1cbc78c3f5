package io.tarn.connect.input;

import io.tarn.table.TableName;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One open input partition, for the task's thread. Every record below the safe offset is durable in
 * its table or dead-lettered.
 */
public final class PartitionProgress {
  static final long UNKNOWN = -1;

  private static final int MOST_HOLDS = 3;

  private final TopicPartition partition;
  private final Gaps gaps = new Gaps();
  private long safe = UNKNOWN;
  private long next = UNKNOWN;
  private boolean passedAny;
  private long lookedBackFrom = UNKNOWN;
  private final Map<TableName, Long> replayedEpochs = new HashMap<>();
  private long holdAt = UNKNOWN;
  private boolean holdDue;
  private int holds;
  private long heldUntil = Long.MIN_VALUE;
  private @Nullable String stamp;

  PartitionProgress(TopicPartition partition) {
    this.partition = partition;
  }

  public TopicPartition partition() {
    return partition;
  }

  /** Notes a delivered record. False if it lies behind those already taken. */
  public boolean see(long offset) {
    gaps.note(Math.max(next, safe), offset);
    if (safe == UNKNOWN || offset < safe) {
      safe = offset;
    }
    return offset >= next;
  }

  /** The record is buffered, skipped or on its way to the dead-letter topic. */
  public void pass(long offset) {
    next = offset + 1;
    passedAny = true;
  }

  /**
   * Lowers the safe offset by one if the record has come without the one before it, unless that was
   * tried. If this says yes, the caller must rewind.
   */
  public boolean lookBack(long offset) {
    if (passedAny || offset == lookedBackFrom || safe <= 0) {
      return false;
    }
    lookedBackFrom = offset;
    safe--;
    return true;
  }

  /**
   * Lowers the safe offset for a table's rollback, once. If this says yes, the caller must rewind.
   * Before the first record nothing says where the group is, so it has to wait.
   */
  public boolean replay(TableName table, long epoch, long offset) {
    if (safe == UNKNOWN || replayedEpochs.getOrDefault(table, -1L) >= epoch) {
      return false;
    }
    replayedEpochs.put(table, epoch);
    gaps.wantAgain(offset, safe);
    safe = Math.min(safe, offset);
    return true;
  }

  /** Asks for a wait when the record comes again, so that other partitions get ahead of it. */
  public void holdAt(long offset) {
    holds = offset == holdAt ? holds + 1 : 1;
    holdAt = offset;
    holdDue = true;
  }

  /** Whether the record may still be held, instead of refused. */
  public boolean mayHold(long offset) {
    return offset > holdAt || (offset == holdAt && holds < MOST_HOLDS);
  }

  public boolean awaitsHoldAfter(long offset) {
    return holdDue && holdAt > offset;
  }

  public boolean isHoldDue(long offset) {
    return holdDue && offset == holdAt;
  }

  public void startHold(long untilTicks) {
    holdDue = false;
    heldUntil = untilTicks;
  }

  public boolean isHeld(long nowTicks) {
    return nowTicks < heldUntil;
  }

  /** The {@link ResetStamp} as it was before the partition's first record was taken. */
  @Nullable String stamp() {
    return stamp;
  }

  void stamp(String current) {
    stamp = current;
  }

  Gaps gaps() {
    return gaps;
  }

  long safe() {
    return safe;
  }

  long next() {
    return next;
  }

  void advanceSafe(long offset) {
    safe = Math.max(safe, offset);
    lookedBackFrom = UNKNOWN;
  }

  /**
   * The worker has got further than the records that reached us, as when a transform drops some.
   */
  void skipTo(long offset) {
    see(offset);
    next = Math.max(next, offset);
  }

  void rewind() {
    next = UNKNOWN;
    passedAny = false;
  }
}
