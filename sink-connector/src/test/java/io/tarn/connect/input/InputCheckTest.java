package io.tarn.connect.input;

import static org.assertj.core.api.Assertions.*;

import io.tarn.store.TableStore;
import io.tarn.store.commit.Commit;
import io.tarn.store.commit.Committer;
import io.tarn.store.environment.Environment;
import io.tarn.store.snapshot.CommitKind;
import io.tarn.store.snapshot.InputPartition;
import io.tarn.store.snapshot.InputPosition;
import io.tarn.store.storage.StorageException;
import io.tarn.store.testing.Environments;
import io.tarn.store.testing.FakeClock;
import io.tarn.store.testing.MemoryStorage;
import io.tarn.store.testing.TestSchemas;
import io.tarn.table.TableName;
import java.util.*;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** The cases that are hard to stage on a real cluster. */
class InputCheckTest {
  private static final TopicPartition P0 = new TopicPartition("in", 0);
  private static final TopicPartition P1 = new TopicPartition("in", 1);

  private final FakeClock clock = new FakeClock();
  private final Environment environment = Environments.seeded(1, clock);
  private final MemoryStorage storage = new MemoryStorage();
  private final Cluster cluster = new Cluster();
  private final Map<String, String> settings = new HashMap<>(Map.of("name", "sink"));
  private InputProgress progress;
  private InputCheck check;

  private static final class Cluster implements InputCluster {
    final Map<TopicPartition, Long> group = new HashMap<>();
    InputTopic topic = new InputTopic("east", "first", 2, false);
    long start;
    long end = 100;
    boolean transactions;

    @Override
    public Map<String, InputTopic> describe(Set<String> topics) {
      return topic == null ? Map.of() : Map.of("in", topic);
    }

    @Override
    public Map<TopicPartition, Long> starts(Set<TopicPartition> partitions) {
      return partitions.stream().collect(Collectors.toMap(p -> p, p -> p.equals(P0) ? start : 0));
    }

    @Override
    public Map<TopicPartition, Long> ends(Set<TopicPartition> partitions) {
      return partitions.stream().collect(Collectors.toMap(p -> p, p -> p.equals(P0) ? end : 0));
    }

    @Override
    public Map<TopicPartition, Long> groupOffsets() {
      return group;
    }

    @Override
    public Set<TopicPartition> withTransactions(Set<TopicPartition> partitions) {
      return transactions ? partitions : Set.of();
    }

    @Override
    public void close() {}
  }

  private void startTask() {
    progress = new InputProgress();
    check =
        new InputCheck(
            cluster,
            settings,
            rules(),
            progress,
            clock,
            storage,
            name -> new TableStore(storage, name, environment));
    progress.open(List.of(P0));
    check.open(List.of(P0));
    check.tend();
  }

  private InputRules rules() {
    return new InputRules(
        settings.get("name"), InputOptions.OTHER_OFFSETS.in(settings), true, false);
  }

  private PartitionProgress partition() {
    return progress.all().iterator().next();
  }

  private void take(long... offsets) {
    for (long offset : offsets) {
      partition().see(offset);
      partition().pass(offset);
    }
  }

  private void commit(long... offsets) {
    take(offsets);
    check.beforeCommit();
    progress.markDurable(progress.positions());
  }

  private void store(String name, TopicPartition partition, long offset, String... options) {
    TableStore table = new TableStore(storage, new TableName("db", name), environment);
    table
        .schemas()
        .update(old -> old != null ? old : TestSchemas.of("id BIGINT, v INT", "id", "", options));
    new Markers(storage, rules().connector()).write("in", table, table.head().schema());
    var position =
        Map.of(new InputPartition("in", partition.partition()), new InputPosition(offset, 0, ""));
    new Committer(table, "test")
        .commit(
            Commit.builder(CommitKind.APPEND, table.head())
                .ledger(ledger -> ledger.withPositions(rules().connector(), position))
                .build());
  }

  @Test
  void aFailoverStopsTheTaskUntilEveryPartitionIsGivenAnOffset() {
    startTask();
    store("t", P0, 50);
    store("t", P1, 50);
    cluster.topic = new InputTopic("west", "mirrored", 2, false);
    assertThatThrownBy(this::startTask)
        .hasMessageContainingAll("cluster east", "cluster west", "all the topic's partitions");

    OffsetChange change = new OffsetChange(storage, environment, rules());
    change.apply(Map.of(P0, 20L));
    assertThatThrownBy(this::startTask).hasMessageContaining("cluster west");
    change.apply(Map.of(P0, 20L, P1, 70L));
    assertThatCode(this::startTask).doesNotThrowAnyException();
  }

  @Test
  void recordsOfANamesakeAreNotCommittedButThoseOfADeletedTopicAre() {
    startTask();
    cluster.topic = null;
    commit(0, 1);
    assertThatThrownBy(this::startTask)
        .isInstanceOf(StorageException.class)
        .hasMessageContaining("no topic in");

    cluster.topic = new InputTopic("east", "first", 2, false);
    startTask();
    cluster.topic = new InputTopic("east", "second", 2, false);
    assertThatThrownBy(() -> commit(2, 3)).hasMessageContaining("recreated");
  }

  @Test
  void aTableBeyondTheEndOfItsTopicStopsTheTask() {
    store("t", P0, 101);
    assertThatThrownBy(this::startTask).hasMessageContainingAll("offset 101", "ends at 100");
  }

  @Test
  void retentionIsMeasuredFromTheGroupOrElseFromTheBusiestTable() {
    store("quiet", P0, 5);
    store("busy", P0, 40);
    cluster.start = 40;
    startTask();
    cluster.start = 41;
    assertThatThrownBy(this::startTask).hasMessageContaining("only up to 40");
    cluster.group.put(P0, 41L);
    startTask();

    cluster.group.put(P0, 2L);
    cluster.start = 5;
    startTask();
    cluster.start = 6;
    assertThatThrownBy(this::startTask).hasMessageContaining("only up to 5");
    assertThat(check.holdsBack(partition())).isTrue();
    settings.put("tarn.input.check.retention", "false");
    startTask();
  }

  @Test
  void retentionIsMeasuredFromOffsetsThatAreYetToBeAdopted() {
    store("t", P0, 40);
    settings.put("name", "renamed");
    settings.put("tarn.input.other.offsets", "adopt");
    cluster.start = 40;
    startTask();
    cluster.start = 60;
    assertThatThrownBy(this::startTask).hasMessageContaining("only up to 40");
  }

  @Test
  void aReplayOfDeletedRecordsStopsTheTask() {
    cluster.group.put(P0, 90L);
    cluster.start = 60;
    startTask();
    commit(90);
    partition().replay(new TableName("db", "t"), 1, 60);
    progress.rewind();
    commit(60, 61);

    partition().replay(new TableName("db", "t"), 2, 40);
    progress.rewind();
    assertThatThrownBy(() -> commit(60))
        .hasMessageContainingAll("rollback", "from offset 40", "check.retention=false");

    cluster.start = 95;
    progress.rewind();
    assertThatThrownBy(() -> commit(95)).hasMessageContaining("set this offset to 95");
  }

  @Test
  void aTableThatIsNotAdoptedStopsTheConnectorOnlyUntilItCommitsOrIsReset() {
    store("retired", P0, cluster.end + 1);
    settings.put("tarn.input.other.offsets", "adopt");
    settings.put("name", "reset");
    assertThatThrownBy(this::startTask).hasMessageContaining("which ends at");
    new OffsetChange(storage, environment, rules()).apply(Map.of());
    startTask();

    settings.put("name", "committed");
    assertThatThrownBy(this::startTask).hasMessageContaining("which ends at");
    store("t", P0, 5);
    startTask();
  }

  @Test
  void theGapsOfCompactionPassAndThoseOfRetentionDoNot() {
    startTask();
    commit(3, 10, 11, 30);
    cluster.start = 33;
    commit(31, 32, 33, 40);
    cluster.start = 42;
    assertThatThrownBy(() -> commit(42))
        .hasMessageContainingAll("starts at offset 42", "only up to 41");
  }

  @Test
  void aJumpBeforeTheFirstRecordIsKeptFromTheGroup() {
    cluster.group.put(P0, 10L);
    startTask();
    cluster.start = 20;
    take(20);
    assertThat(check.holdsBack(partition())).isTrue();
    assertThatThrownBy(check::beforeCommit).hasMessageContaining("only up to 10");
  }

  @Test
  void aTransactionsMarkerMayBeDeletedButNoMore() {
    cluster.transactions = true;
    startTask();
    commit(0, 1);
    cluster.start = 3;
    commit(3);
    cluster.start = 6;
    assertThatThrownBy(() -> commit(6)).hasMessageContaining("only up to 4");
  }

  @Test
  void moreUnreadPartitionsMatterOnlyWhereKafkasOrderDecides() {
    startTask();
    store("sequenced", P0, 50, "sequence.field=v");
    cluster.topic = cluster.topic.withPartitions(3);
    check.beforeCommit();

    store("ordered", P0, 50);
    cluster.topic = cluster.topic.withPartitions(4);
    clock.sleep(60_000);
    assertThatThrownBy(check::tend).hasMessageContaining("from 3 to 4 partitions");
  }
}
