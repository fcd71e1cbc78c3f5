package io.tarn.connect.ingest;

import io.tarn.connect.input.Coordinates;
import io.tarn.connect.input.InputCheck;
import io.tarn.connect.input.InputProgress;
import io.tarn.connect.input.PartitionProgress;
import io.tarn.connect.input.SourceTimes;
import io.tarn.connect.metrics.TaskMetrics;
import io.tarn.connect.settings.SinkSettings;
import io.tarn.connect.worker.WorkerResources;
import io.tarn.connect.worker.WorkerResources.Share;
import io.tarn.convert.RecordConverter;
import io.tarn.store.commit.StaleWorkException;
import io.tarn.store.environment.Clock;
import io.tarn.store.snapshot.InputTimes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One task's life under Connect's calls, all on the task's thread.
 *
 * <p>Kafka is the write-ahead log, so every doubt has one cure: drop the uncommitted work of all
 * tables, and read every partition again from its safe offset. The worker is only ever told safe
 * offsets, and only {@link #put} seeks, because only there can the batch in hand be abandoned.
 */
public final class Ingestion implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Ingestion.class);
  private static final long BUSY_POLL_MILLIS = 20;
  private static final long LONGEST_POLL_MILLIS = 1000;
  private static final long ROOM_WAIT_MILLIS = 2000;
  private static final long COMMIT_END_WAIT_MILLIS = 250;
  private static final long CLOSE_WAIT_MILLIS = 20_000;

  /** Fewer records are quicker one by one. */
  private static final int LEAST_ALIKE = 6;

  private final Share share;
  private final SinkTaskContext context;
  private final Clock clock;
  private final RecordConverter converter;
  private final InputProgress progress = new InputProgress();
  private final Backlog backlog;
  private final CommitSchedule schedule;
  private final Throttle throttle;
  private final Retries retries;
  private final TaskMetrics metrics;
  private final Tables tables;
  private final InputCheck inputCheck;
  private final @Nullable SourceTimes sourceTimes;
  private UncommittedWork work;
  private boolean paused;

  /** Work was dropped, and the consumer has yet to be told. */
  private boolean rewindDue;

  /** The consumer has been told, and the worker's positions are stale until it next polls. */
  private boolean seeking;

  private boolean failed;

  private Ingestion(Share share, SinkTaskContext context, RecordConverter converter) {
    this.share = share;
    this.context = context;
    this.converter = converter;
    clock = share.environment().clock();
    backlog = new Backlog(clock.ticks());
    throttle = new Throttle(context);
    retries = new Retries(share.environment(), share.settings().retryTimeoutMillis());
    metrics = new TaskMetrics(share.lookupCache());
    tables = new Tables(share, metrics);
    inputCheck =
        InputCheck.of(
            share.settings().all(),
            share.settings().inputRules(),
            progress,
            clock,
            share.storage(),
            share::table);
    sourceTimes =
        share.settings().tracksSourceTime()
            ? new SourceTimes(
                new InputTimes(share.storage(), share.settings().connector()), progress, clock)
            : null;
    work = newWork();
    schedule = new CommitSchedule(share.settings().commitIntervalMillis(), backlog, clock.ticks());
    context.timeout(LONGEST_POLL_MILLIS);
  }

  public static Ingestion start(
      WorkerResources worker, SinkSettings settings, SinkTaskContext context) {
    Share share = worker.acquire(settings);
    try {
      return new Ingestion(
          share, context, new RecordConverter(settings.all(), share.environment()));
    } catch (RuntimeException e) {
      share.close();
      throw e;
    }
  }

  public TaskMetrics metrics() {
    return metrics;
  }

  public void open(Collection<TopicPartition> partitions) {
    progress.open(partitions);
    inputCheck.open(partitions);
    partitions.forEach(partition -> tables.follow(partition.topic()));
  }

  public void put(Collection<SinkRecord> records) {
    seeking = false;
    boolean full = false;
    try {
      if (!rewindDue) {
        settle();
        if (!retries.isWaiting() || !records.isEmpty()) {
          tables.tend(progress.all());
          inputCheck.tend();
          track(times -> times.tend(paused));
        }
        take(records);
        work.endBatch();
        full = !commitAndAwaitRoom(records);
      }
    } catch (RuntimeException e) {
      recoverOrFail(e);
    }
    if (rewindDue) {
      rewind(records);
    }
    long now = clock.ticks();
    paused = full || retries.isWaiting();
    throttle.apply(progress.all(), paused, now);
    metrics.polled(work.bufferedBytes(), work.bufferLimit(), paused);
    // Without this the worker's next poll blocks until its own offset commit.
    boolean busy = full || backlog.isPresent() || work.isCommitting() || retries.isWaiting();
    context.timeout(
        busy ? BUSY_POLL_MILLIS : Math.min(schedule.idleMillis(now), LONGEST_POLL_MILLIS));
  }

  /** Never throws: the worker would swallow it and seek without telling the task. */
  public Map<TopicPartition, OffsetAndMetadata> preCommit(
      Map<TopicPartition, OffsetAndMetadata> consumed) {
    if (!rewindDue && !seeking && !failed) {
      progress.follow(consumed);
    }
    Map<TopicPartition, OffsetAndMetadata> safe = new HashMap<>();
    progress
        .safeOffsets()
        .forEach((partition, offset) -> safe.put(partition, new OffsetAndMetadata(offset)));
    safe.keySet().retainAll(consumed.keySet());
    progress.all().stream()
        .filter(inputCheck::holdsBack)
        .forEach(open -> safe.remove(open.partition()));
    return safe;
  }

  /** Commits what it can, so that the next owner has little to read again. */
  public void close(Collection<TopicPartition> partitions) {
    if (!rewindDue) {
      try {
        commitEverything();
      } catch (RuntimeException e) {
        LOG.warn("Leaving uncommitted records to be read again: {}", e.getMessage());
        dropWork();
      }
    }
    throttle.release(partitions);
    work.forget(partitions);
    progress.close(partitions);
  }

  @Override
  public void close() {
    try (share;
        converter;
        inputCheck;
        tables) {
      work.discard();
    }
  }

  private void take(Collection<SinkRecord> records) {
    long now = clock.ticks();
    List<SinkRecord> batch = new ArrayList<>(records);
    int streakEnd = 0;
    for (int place = 0; place < batch.size(); ) {
      SinkRecord record = batch.get(place++);
      PartitionProgress partition = progress.of(record);
      long offset = record.originalKafkaOffset();
      if (partition == null || (seeking && partition.isHeld(now))) {
        continue;
      }
      if (!partition.see(offset)) {
        throw new StaleWorkException("the consumer went back to " + Coordinates.of(record));
      }
      if (partition.isHoldDue(offset)) {
        partition.startHold(
            now + 2 * share.settings().commitIntervalMillis() + LONGEST_POLL_MILLIS);
        context.offset(partition.partition(), offset);
        seeking = true;
      } else {
        work.take(record, partition);
        partition.pass(offset);
        if (sourceTimes != null) {
          sourceTimes.taken(partition, converter.sourceMillis(record));
        } else if (!partition.awaitsHoldAfter(offset) && converter.expectsAlike()) {
          streakEnd = streakEnd >= place ? streakEnd : Streaks.end(batch, place - 1);
          if (streakEnd - place >= LEAST_ALIKE) {
            place = work.takeAlike(batch, place, streakEnd);
            partition.pass(batch.get(place - 1).originalKafkaOffset());
          }
        }
      }
    }
  }

  /** Returns whether there is room to read on. */
  private boolean commitAndAwaitRoom(Collection<SinkRecord> polled) {
    long polledAt = clock.ticks();
    backlog.polled(polled, polledAt);
    boolean due = schedule.isDue(work, polledAt);
    // One round at a time: a slow store lengthens the interval instead of piling up commits.
    boolean heldUp = due && work.isCommitting();
    if (due && !heldUp) {
      startCommit(polledAt);
    }
    if (!work.awaitRoom(ROOM_WAIT_MILLIS)) {
      return false;
    }
    // A short wait for the last commit spares the next a file for the few rows that come meanwhile.
    if (heldUp
        && backlog.isPresent()
        && work.isFlushed()
        && work.commitEndsSoon(COMMIT_END_WAIT_MILLIS)) {
      settle();
      startCommit(polledAt);
    }
    return true;
  }

  private void startCommit(long polledAt) {
    long now = clock.ticks();
    backlog.commitStarted(polledAt); // A wait since then is no silence of the topic's.
    Map<PartitionProgress, Long> positions = progress.positions();
    if (positions.isEmpty()) {
      retries.idle();
      return;
    }
    inputCheck.beforeCommit();
    long twoIntervals = 2 * share.settings().commitIntervalMillis();
    if (backlog.reachesBackTo(clock.millis() - twoIntervals)) {
      work.deferCompaction(twoIntervals);
    }
    work.commit(positions);
    track(SourceTimes::commitStarted);
    schedule.started(now);
  }

  private void commitEverything() {
    work.awaitCommit(CLOSE_WAIT_MILLIS);
    settle();
    inputCheck.beforeCommit();
    work.commit(progress.positions());
    work.awaitCommit(CLOSE_WAIT_MILLIS);
    settle();
  }

  private void settle() {
    Map<PartitionProgress, Long> durable = work.takeDurable();
    if (!durable.isEmpty()) {
      progress.markDurable(durable);
      track(SourceTimes::commitEnded);
      retries.reset();
      context.requestCommit();
    }
  }

  private void recoverOrFail(RuntimeException e) {
    if (e instanceof EarlyRecordException early) {
      TopicPartition waiting = early.at().topicPartition();
      progress.all().stream()
          .filter(p -> p.partition().equals(waiting))
          .forEach(p -> p.holdAt(early.at().offset()));
    } else if (!retries.allow(e)) {
      failed = true;
      // The records before a refused one are whole, and closing commits them.
      if (!(e instanceof RefusedRecordException) || work.isBroken()) {
        dropWork();
      }
      RuntimeException cause = tables.explain(e);
      throw new ConnectException(cause.getMessage(), cause);
    }
    LOG.warn("Reading again from the safe offsets: {}", e.getMessage());
    schedule.retrySoon(clock.ticks());
    dropWork();
  }

  private void dropWork() {
    work.discard();
    track(SourceTimes::workDropped);
    work = newWork();
    rewindDue = true;
  }

  private void rewind(Collection<SinkRecord> abandoned) {
    for (SinkRecord record : abandoned) {
      PartitionProgress partition = progress.of(record);
      if (partition != null) {
        partition.see(record.originalKafkaOffset());
      }
    }
    context.offset(progress.rewind());
    metrics.rewound();
    rewindDue = false;
    seeking = true;
  }

  private void track(Consumer<SourceTimes> step) {
    if (sourceTimes != null) {
      step.accept(sourceTimes);
    }
  }

  private UncommittedWork newWork() {
    return new UncommittedWork(
        share,
        tables,
        converter,
        DeadLetters.of(context, share.settings(), clock, metrics),
        metrics);
  }
}
