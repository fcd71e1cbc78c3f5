package io.tarn.bench.harness;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for the worker around one started task: it honours pauses and the poll timeout, and
 * asks for offsets. Nothing fails in a benchmark, so a seek ends it. For one thread at a time.
 */
public final class TaskDriver implements AutoCloseable {
  private final SinkTask task;
  private final Map<String, String> settings;
  private final List<TopicPartition> assignment;
  private final Track.Reader track;
  private final Set<TopicPartition> paused = new HashSet<>();
  private long pollMillis = 1000;
  private boolean commitRequested;

  public TaskDriver(SinkTask task, Map<String, String> settings, Tape tape, int number) {
    this.task = task;
    this.settings = settings;
    assignment = tape.assignment(number);
    track = tape.play(number);
    task.initialize(new Context());
    task.start(settings);
    task.open(assignment);
  }

  /** Delivers up to {@code most} records in one call, and returns how many. 0 is the end. */
  public int deliver(long most) {
    while (!paused.isEmpty()) {
      idle(Long.MAX_VALUE);
    }
    List<SinkRecord> records = track.next(most);
    task.put(records);
    return records.size();
  }

  /** A poll that finds nothing, and waits no longer than this or the task's timeout. */
  public void idle(long nanos) {
    LockSupport.parkNanos(Math.min(nanos, TimeUnit.MILLISECONDS.toNanos(pollMillis)));
    task.put(List.of());
  }

  /** Polls until the task offers the offsets of all records so far for the consumer group. */
  public void awaitDurable(long pollNanos) {
    Map<TopicPartition, OffsetAndMetadata> positions = track.positions();
    while (!offsets(task.preCommit(positions)).equals(offsets(positions))) {
      commitRequested = false;
      while (!commitRequested) {
        idle(pollNanos);
      }
    }
  }

  private static Map<TopicPartition, Long> offsets(Map<TopicPartition, OffsetAndMetadata> commits) {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    commits.forEach((partition, commit) -> offsets.put(partition, commit.offset()));
    return offsets;
  }

  /** Delivers the rest at full speed, and returns when it is durable. */
  public void drain() {
    while (deliver(Long.MAX_VALUE) > 0) {}
    awaitDurable(Long.MAX_VALUE);
  }

  @Override
  public void close() {
    try (track) {
      task.close(assignment);
      task.stop();
    }
  }

  private final class Context implements SinkTaskContext {
    @Override
    public Map<String, String> configs() {
      return settings;
    }

    @Override
    public void offset(Map<TopicPartition, Long> offsets) {
      throw new IllegalStateException("The task asked to read records again. See its warnings.");
    }

    @Override
    public void offset(TopicPartition partition, long offset) {
      offset(Map.of(partition, offset));
    }

    @Override
    public void timeout(long millis) {
      pollMillis = millis;
    }

    @Override
    public Set<TopicPartition> assignment() {
      return Set.copyOf(assignment);
    }

    @Override
    public void pause(TopicPartition... partitions) {
      paused.addAll(List.of(partitions));
    }

    @Override
    public void resume(TopicPartition... partitions) {
      List.of(partitions).forEach(paused::remove);
    }

    @Override
    public void requestCommit() {
      commitRequested = true;
    }

    @Override
    public @Nullable PluginMetrics pluginMetrics() {
      return null;
    }
  }
}
