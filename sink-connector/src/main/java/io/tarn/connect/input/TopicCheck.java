package io.tarn.connect.input;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.tarn.store.TableStore;
import io.tarn.store.schema.SchemaOptions;
import io.tarn.store.snapshot.TableState;
import io.tarn.store.storage.Storage;
import io.tarn.table.TableName;
import io.tarn.table.TarnException;
import java.util.*;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compares topics with what they were when the connector first read them. For one thread. */
final class TopicCheck {
  static final String RESET =
      "Stop the connector, and through Connect's REST API reset or set the offsets of all the topic's partitions.";

  private static final Logger LOG = LoggerFactory.getLogger(TopicCheck.class);

  private final InputRules rules;
  private final boolean checksPartitions;
  private final Markers markers;
  private final ResetStamp resets;
  private final KnownTopics files;
  private final Function<TableName, TableStore> tables;
  private final Map<String, InputTopic> known = new HashMap<>();

  TopicCheck(
      Map<String, String> settings,
      InputRules rules,
      Storage storage,
      Function<TableName, TableStore> tables) {
    this.rules = rules;
    checksPartitions = InputOptions.CHECK_PARTITIONS.in(settings);
    markers = new Markers(storage, rules.connector());
    resets = new ResetStamp(storage, markers);
    files = new KnownTopics(storage, markers);
    this.tables = tables;
  }

  /** Those of the topics that exist. Touches storage only for one that is new or has changed. */
  Map<String, InputTopic> check(InputCluster cluster, Set<String> names) {
    known.keySet().retainAll(names);
    Map<String, InputTopic> checked = new HashMap<>();
    cluster.describe(names).forEach((name, now) -> checked.put(name, check(cluster, name, now)));
    known.putAll(checked);
    return checked;
  }

  private InputTopic check(InputCluster cluster, String name, InputTopic now) {
    InputTopic before = known.get(name);
    if (before == null || before.partitions() < now.partitions()) {
      before = files.remember(name, now);
    }
    if (!before.cluster().equals(now.cluster())) {
      throw new TarnException(
          "Topic %s was read from cluster %s and is now on cluster %s, where its records have other offsets. %s"
              .formatted(name, before.cluster(), now.cluster(), RESET));
    }
    if (!before.id().equals(now.id())) {
      throw new TarnException(
          "Topic %s has been deleted and recreated, so the stored offsets are not its own. %s"
              .formatted(name, RESET));
    }
    if (now.partitions() <= before.partitions()) {
      return before;
    }
    if (checksPartitions) {
      requireOrderKept(cluster, name, before, now.partitions());
    }
    LOG.info(
        "Topic {} has grown from {} to {} partitions", name, before.partitions(), now.partitions());
    InputTopic grown = before.withPartitions(now.partitions());
    files.update(name, grown);
    return grown;
  }

  /**
   * More partitions move keys, so a change may overtake an unread one in the key's old partition.
   */
  private void requireOrderKept(InputCluster cluster, String name, InputTopic before, int count) {
    Optional<TableState> ordered =
        heads(Set.of(name)).stream()
            .filter(
                head ->
                    head.schema().hasPrimaryKey()
                        && head.schema().sequenceColumns().length == 0
                        && !head.schema()
                            .options()
                            .containsKey(SchemaOptions.LOOKUP_SEQUENCE_FIELD))
            .findFirst();
    if (ordered.isEmpty()) {
      return;
    }
    Set<TopicPartition> old =
        IntStream.range(0, before.partitions())
            .mapToObj(number -> new TopicPartition(name, number))
            .collect(toSet());
    Map<TopicPartition, Long> ends = cluster.ends(old);
    Map<TopicPartition, Long> starts = cluster.starts(old);
    ReadSoFar read = readSoFar(cluster, Set.of(name));
    for (TopicPartition partition : old) {
      long next = Math.max(read.next(partition), requireNonNull(starts.get(partition)));
      if (requireNonNull(ends.get(partition)) - next > before.trailingOffsets()) {
        throw new TarnException(
            "Topic %s has grown from %d to %d partitions while it had unread records. Keys have moved, so an old change could be applied after a newer one. To go on, run the connector once with %s=false, and when it has caught up have the source send its rows again."
                .formatted(name, before.partitions(), count, InputOptions.CHECK_PARTITIONS.key()));
      }
    }
  }

  InputTopic noteTransactions(String name) {
    InputTopic topic = requireNonNull(known.get(name)).withTransactions();
    files.update(name, topic);
    known.put(name, topic);
    return topic;
  }

  ReadSoFar readSoFar(InputCluster cluster, Set<String> names) {
    return new ReadSoFar(
        cluster.groupOffsets(),
        heads(names).stream().map(head -> rules.stored(head.ledger())).toList());
  }

  private List<TableState> heads(Set<String> names) {
    return names.stream()
        .flatMap(name -> markersOf(name).stream())
        .map(Markers.Marker::table)
        .distinct()
        .flatMap(table -> tables.apply(table).findHead().stream())
        .toList();
  }

  /**
   * A renamed connector has no markers until it commits, so any name's stand in. Those may be of
   * tables that it will never feed, which is why a reset ends this.
   */
  private List<Markers.Marker> markersOf(String topic) {
    List<Markers.Marker> own = markers.list(topic);
    return own.isEmpty() && rules.adopts() && !resets.wasEverRenewed()
        ? markers.listOfAllConnectors(topic)
        : own;
  }
}
