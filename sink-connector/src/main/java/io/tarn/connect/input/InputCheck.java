package io.tarn.connect.input;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.tarn.store.TableStore;
import io.tarn.store.environment.Clock;
import io.tarn.store.storage.Storage;
import io.tarn.store.storage.StorageException;
import io.tarn.table.TableName;
import io.tarn.table.TarnException;
import java.util.*;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stops a task whose stored offsets no longer mean what they did, by asking the input's cluster.
 * Without {@link InputOptions#BOOTSTRAP_SERVERS} it does nothing. For the task's thread.
 *
 * <p>A consumer can slip from a topic into its namesake, or over deleted records, at any fetch. So
 * the check that counts comes after records are taken and before they are committed.
 */
public final class InputCheck implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(InputCheck.class);
  private static final long IDLE_CHECK_MILLIS = 10_000;
  private static final long TRANSACTIONS_CHECK_MILLIS = 300_000;

  private final @Nullable InputCluster cluster;
  private final InputProgress progress;
  private final Clock clock;
  private final TopicCheck topics;
  private final boolean checksRetention;
  private final Set<TopicPartition> unchecked = new HashSet<>();
  private final Map<TopicPartition, Long> nextTransactionsCheck = new HashMap<>();
  private long nextCheck = Long.MIN_VALUE;

  public static InputCheck of(
      Map<String, String> settings,
      InputRules rules,
      InputProgress progress,
      Clock clock,
      Storage storage,
      Function<TableName, TableStore> tables) {
    boolean on = !InputOptions.BOOTSTRAP_SERVERS.in(settings).isEmpty();
    return new InputCheck(
        on ? new KafkaInputCluster(settings) : null,
        settings,
        rules,
        progress,
        clock,
        storage,
        tables);
  }

  InputCheck(
      @Nullable InputCluster cluster,
      Map<String, String> settings,
      InputRules rules,
      InputProgress progress,
      Clock clock,
      Storage storage,
      Function<TableName, TableStore> tables) {
    this.cluster = cluster;
    this.progress = progress;
    this.clock = clock;
    topics = new TopicCheck(settings, rules, storage, tables);
    checksRetention = InputOptions.CHECK_RETENTION.in(settings);
  }

  /** They are checked by the next {@link #tend}, where a failure can be retried. */
  public void open(Collection<TopicPartition> partitions) {
    if (cluster != null) {
      unchecked.addAll(partitions);
    }
  }

  /** Must precede the taking of records. */
  public void tend() {
    if (cluster == null || (unchecked.isEmpty() && clock.ticks() < nextCheck)) {
      return;
    }
    Set<TopicPartition> open = openPartitions();
    unchecked.retainAll(open);
    nextTransactionsCheck.keySet().retainAll(open);
    Map<String, InputTopic> known = checkTopics(cluster);
    if (!unchecked.isEmpty()) {
      checkOpened(cluster, known);
      unchecked.clear();
    }
  }

  /** Must follow the taking of records, and precede their commit. */
  public void beforeCommit() {
    if (cluster == null) {
      return;
    }
    Map<String, InputTopic> known = checkTopics(cluster);
    // What was read from a topic that has since been deleted is still good.
    List<PartitionProgress> read =
        progress.all().stream()
            .filter(
                open -> known.containsKey(open.partition().topic()) && open.next() > open.safe())
            .toList();
    if (checksRetention) {
      learnOfTransactions(cluster, read, known);
      checkGaps(
          cluster, read.stream().filter(open -> open.gaps().first() != Gaps.NONE).toList(), known);
    }
    read.forEach(open -> open.gaps().clear());
  }

  /** Whether the group must not be given the partition's offset, which could hide a loss. */
  public boolean holdsBack(PartitionProgress partition) {
    return cluster != null
        && (unchecked.contains(partition.partition())
            || partition.gaps().first() < partition.safe());
  }

  private Set<TopicPartition> openPartitions() {
    return progress.all().stream().map(PartitionProgress::partition).collect(toSet());
  }

  private Map<String, InputTopic> checkTopics(InputCluster cluster) {
    Set<String> names = openPartitions().stream().map(TopicPartition::topic).collect(toSet());
    Map<String, InputTopic> known = names.isEmpty() ? Map.of() : topics.check(cluster, names);
    nextCheck = clock.ticks() + IDLE_CHECK_MILLIS;
    return known;
  }

  private void checkOpened(InputCluster cluster, Map<String, InputTopic> known) {
    Set<String> names = unchecked.stream().map(TopicPartition::topic).collect(toSet());
    for (String name : names) {
      if (!known.containsKey(name)) {
        throw new StorageException(
            "The cluster at %s has no topic %s. It must be the cluster that the connector reads."
                .formatted(InputOptions.BOOTSTRAP_SERVERS.key(), name),
            null);
      }
    }
    // In this order, another task's progress cannot look like a loss.
    Map<TopicPartition, Long> starts = cluster.starts(unchecked);
    ReadSoFar read = topics.readSoFar(cluster, names);
    Map<TopicPartition, Long> ends = cluster.ends(unchecked);
    for (PartitionProgress open : progress.all()) {
      TopicPartition partition = open.partition();
      if (unchecked.contains(partition)) {
        requireWithinEnd(
            partition, read.highestStored(partition), requireNonNull(ends.get(partition)));
        long start = requireNonNull(starts.get(partition));
        requireRetained(
            partition, read.next(partition), start, requireNonNull(known.get(partition.topic())));
        open.gaps().startAt(read.next(partition), start);
      }
    }
  }

  private static void requireWithinEnd(TopicPartition partition, long stored, long end) {
    if (stored > end) {
      throw new TarnException(
          "A table is at offset %d of topic %s, partition %d, which ends at %d. The topic was recreated or has lost records, and its next ones would be skipped. %s"
              .formatted(stored, partition.topic(), partition.partition(), end, TopicCheck.RESET));
    }
  }

  private void requireRetained(TopicPartition partition, long next, long start, InputTopic topic) {
    if (next == PartitionProgress.UNKNOWN || next >= start) {
      return;
    }
    if (checksRetention && start - next > topic.trailingOffsets()) {
      throw deleted(partition, next, start);
    }
    LOG.warn(
        "Going on from offset {} of {}, though it was read only up to {}", start, partition, next);
  }

  private void learnOfTransactions(
      InputCluster cluster, List<PartitionProgress> read, Map<String, InputTopic> known) {
    long now = clock.ticks();
    Set<TopicPartition> due =
        read.stream()
            .map(PartitionProgress::partition)
            .filter(partition -> !requireNonNull(known.get(partition.topic())).transactional())
            .filter(partition -> now >= nextTransactionsCheck.getOrDefault(partition, now))
            .collect(toSet());
    if (!due.isEmpty()) {
      cluster.withTransactions(due).stream()
          .map(TopicPartition::topic)
          .distinct()
          .forEach(name -> known.put(name, topics.noteTransactions(name)));
      due.forEach(
          partition -> nextTransactionsCheck.put(partition, now + TRANSACTIONS_CHECK_MILLIS));
    }
  }

  private static void checkGaps(
      InputCluster cluster, List<PartitionProgress> gapped, Map<String, InputTopic> known) {
    if (gapped.isEmpty()) {
      return;
    }
    Map<TopicPartition, Long> starts =
        cluster.starts(gapped.stream().map(PartitionProgress::partition).collect(toSet()));
    for (PartitionProgress open : gapped) {
      long start = requireNonNull(starts.get(open.partition()));
      if (open.gaps().reachBelow(start, requireNonNull(known.get(open.partition().topic())))) {
        throw open.gaps().onlyOfReplay(start)
            ? deletedBeforeReplay(open.partition(), open.gaps().first(), start)
            : deleted(open.partition(), open.gaps().first(), start);
      }
    }
  }

  private static TarnException deleted(TopicPartition partition, long from, long start) {
    return new TarnException(
        "Topic %s, partition %d, now starts at offset %d, and the connector had read it only up to %d. Records were deleted before they reached their table. To go on without them, stop the connector and set this offset to %d through Connect's REST API. Then have the source send its rows again, and run 'tarn sweep'."
            .formatted(partition.topic(), partition.partition(), start, from, start));
  }

  /** Moving the offset would not do as a remedy: the topic's other tables would go back too. */
  private static TarnException deletedBeforeReplay(
      TopicPartition partition, long from, long start) {
    return new TarnException(
        "A rollback wants topic %s, partition %d, again from offset %d, but it now starts at %d, so records of that table may have been deleted. To go on with the rest, set %s=false until the table has a record from that partition. Then have the source send its rows again, and run 'tarn sweep'."
            .formatted(
                partition.topic(),
                partition.partition(),
                from,
                start,
                InputOptions.CHECK_RETENTION.key()));
  }

  @Override
  public void close() {
    if (cluster != null) {
      cluster.close();
    }
  }
}
