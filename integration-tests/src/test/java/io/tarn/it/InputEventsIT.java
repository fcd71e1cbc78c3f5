package io.tarn.it;

import static io.tarn.it.SmallConnector.key;
import static io.tarn.it.SmallConnector.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.testkit.Await;
import io.tarn.testkit.kafka.Broker;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What topics and converters do to the records of a connector with default settings. */
@ExtendWith(Servers.Shared.class)
class InputEventsIT {
  private final Servers servers;
  private final Broker broker;
  private SmallConnector sink;

  @TempDir Path warehouse;

  InputEventsIT(Servers servers) {
    this.servers = servers;
    broker = servers.broker();
  }

  private void create(String name) {
    create(name, Map.of());
  }

  private void create(String name, Map<String, String> topicSettings) {
    sink = new SmallConnector(broker, servers.connect(), name, warehouse, 1, topicSettings);
  }

  @AfterEach
  void close() {
    sink.close();
  }

  @Test
  void anOpenTransactionIsAwaitedAndAnAbortedOneLeftOut() {
    create("undecided");
    sink.insert(1);
    sink.post();
    sink.awaitIds(1L);
    try (var transactions = broker.producer(Map.of("transactional.id", sink.name))) {
      transactions.initTransactions();
      transactions.beginTransaction();
      sink.send(transactions, 0, key(1), null);
      sink.send(transactions, 0, key(2), row(2, "null", "0"));
      Await.until(
          "the task to meet the transaction",
          () -> servers.workerLog().contains("[undecided-0] may hold aborted transactions"));
      transactions.abortTransaction();
      transactions.beginTransaction();
      sink.send(transactions, 0, key(3), row(3, "null", "0"));
      transactions.commitTransaction();
    }
    sink.insert(4);
    sink.awaitIds(1L, 3L, 4L);
  }

  @Test
  void aNewConnectorDoesNotLoadAPartOfATable() {
    create("agedOut");
    sink.insert(1, 2);
    broker.deleteBefore(sink.partition, 1);
    sink.post();
    sink.awaitStop("starts at offset 1", "midstream");
    assertThat(sink.rows()).isEmpty();
  }

  @Test
  void aDeleteThatCompactionDropsStopsTheTask() {
    create(
        "compacted",
        Map.of(
            "cleanup.policy", "compact",
            "delete.retention.ms", "200",
            "segment.ms", "50",
            "min.cleanable.dirty.ratio", "0"));
    sink.insert(1, 2);
    sink.post();
    sink.awaitIds(1L, 2L);

    sink.whileStopped(
        () -> {
          sink.send(key(1), null);
          Await.until(
              "the tombstone to go",
              () -> {
                sink.insert(3);
                return broker.records(sink.name).stream().allMatch(kept -> kept.value() != null);
              });
        });
    sink.awaitStop("delete.retention.ms", "set this offset to 2");
    assertThat(sink.ids()).containsExactlyInAnyOrder(1L, 2L);

    sink.whileStopped(() -> servers.connect().setOffset(sink.name, sink.partition, 2L));
    sink.awaitIds(1L, 2L, 3L);
  }

  @Test
  void schemalessNumbersKeepTheirDigitsBehindARouter() {
    create("unsigned");
    for (String side : List.of("key", "value")) {
      sink.settings.put(side + ".converter", "org.apache.kafka.connect.json.JsonConverter");
      sink.settings.put(side + ".converter.schemas.enable", "false");
    }
    sink.settings.put("transforms", "route");
    sink.settings.put("transforms.route.type", "org.apache.kafka.connect.transforms.RegexRouter");
    sink.settings.put("transforms.route.regex", ".*");
    sink.settings.put("transforms.route.replacement", "routed");
    sink.table = "default.routed";
    sink.send("{\"id\":1}", "{\"id\":1,\"n\":18446744073709551615}");
    sink.post();

    sink.awaitIds(1L);
    assertThat((BigDecimal) sink.rows().get(0).get("n"))
        .isEqualByComparingTo("18446744073709551615");
  }

  @Test
  void whatJsonConverterChangesBeforeATransformStopsTheTaskWithARemedy() {
    create("transformed");
    sink.settings.put("transforms", "stamp");
    sink.settings.put(
        "transforms.stamp.type", "org.apache.kafka.connect.transforms.InsertField$Value");
    sink.settings.put("transforms.stamp.topic.field", "origin");
    sink.send(key(1), row(1, "null", "1.5"));
    sink.post();
    sink.awaitStop(
        "offset 0",
        "'note'",
        "value.converter.replace.null.with.default=false",
        "transforms.stamp.replace.null.with.default=false");

    sink.settings.put("value.converter", "org.apache.kafka.connect.json.JsonConverter");
    sink.settings.put("value.converter.replace.null.with.default", "false");
    sink.settings.put("transforms.stamp.replace.null.with.default", "false");
    sink.post();
    sink.awaitIds(1L);
    assertThat(sink.rows().get(0)).containsEntry("note", null).containsEntry("origin", sink.name);

    sink.send(key(2), row(2, "\"text\"", "\"NaN\""));
    sink.awaitStop("offset 1", "'ratio'", "Remove the transforms");
    sink.settings.remove("transforms");
    sink.post();
    sink.awaitIds(1L, 2L);
    assertThat(sink.rows().get(1)).containsEntry("ratio", Double.NaN);
  }

  @Test
  void toleranceThatWouldDropRecordsIsRefused() {
    create("tolerant");
    sink.settings.put("errors.tolerance", "all");
    assertThatThrownBy(sink::post).hasMessageContaining("errors.deadletterqueue.topic.name");
  }

  @ParameterizedTest(name = "refused by {0}")
  @ValueSource(strings = {"worker", "task"})
  void aLetterThatIsTooLargeStopsTheTaskUntilItFits(String refuser) {
    Map<String, String> large = Map.of("max.message.bytes", "4000000");
    create("large_" + refuser, large);
    String letters = sink.name + ".letters";
    broker.createTopic(letters, 1, large);
    sink.settings.put("errors.tolerance", "all");
    sink.settings.put("errors.deadletterqueue.topic.name", letters);
    String text = '"' + "x".repeat(1_500_000);
    String bad = refuser.equals("worker") ? text : "{\"schema\":null,\"payload\":" + text + "\"}";
    sink.insert(1);
    sink.post();
    sink.awaitIds(1L);

    sink.send(key(2), bad);
    sink.insert(3);
    sink.awaitStop("dead-letter topic", "producer.override.max.request.size");
    assertThat(broker.committedOffsets(sink.name).get(sink.partition)).isLessThanOrEqualTo(1);
    assertThat(sink.ids()).containsExactly(1L);

    sink.settings.put("producer.override.max.request.size", "4000000");
    sink.post();
    sink.awaitIds(1L, 3L);
    assertThat(broker.records(letters))
        .singleElement()
        .matches(letter -> new String(letter.value(), UTF_8).equals(bad));
  }
}
