package io.tarn.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.testkit.Await;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Rows that no folder can hold, and rows that look like something else, on a real worker. */
@ExtendWith(Servers.Shared.class)
class OddRowsIT {
  private static final String LONG = "漢".repeat(90);

  private final Servers servers;
  private final Producer<byte[], byte[]> producer;

  OddRowsIT(Servers servers) {
    this.servers = servers;
    producer = servers.broker().producer();
  }

  @AfterEach
  void close() {
    producer.close();
    servers.deleteConnectors();
  }

  @Test
  void aPartitionThatNoFolderCanHoldIsDeadLetteredAndTheRemedyStoresIt() {
    servers.broker().createTopic("towns", 1);
    // Enough for the later ones to be converted in bulk.
    for (int id = 0; id < 100; id++) {
      String town = id == 0 || id == 60 ? LONG : id == 80 ? "/".repeat(90) : "town " + id % 3;
      send(
          "towns",
          id,
          "{'before':null,'after':{'id':%d,'town':'%s'},'source':{'db':'d','table':'t'},'op':'c'}"
              .formatted(id, town));
    }
    Map<String, String> settings = servers.sink("towns", "towns");
    settings.put("tarn.table.partition", "town");
    settings.put("errors.tolerance", "all");
    settings.put("errors.deadletterqueue.topic.name", "towns-refused");
    settings.put("errors.deadletterqueue.topic.replication.factor", "1");
    settings.put("errors.deadletterqueue.context.headers.enable", "true");
    servers.connect().put("towns", settings);

    awaitRows("towns", "towns.t", 97);
    var letters = servers.broker().records("towns-refused");
    assertThat(letters)
        .extracting(letter -> new String(letter.key(), UTF_8).replaceAll("\\D", ""))
        .containsExactly("0", "60", "80");
    assertThat(
            new String(
                letters.get(0).headers().lastHeader("__connect.errors.exception.message").value(),
                UTF_8))
        .contains("towns.t", "[town]", "bucket(<column>, 16)")
        .doesNotContain("漢");

    Map<String, String> remedy = servers.sink("towns", "towns_again");
    remedy.put("tarn.table.columns.computed", "part=bucket(town, 16)");
    remedy.put("tarn.table.partition", "part");
    servers.connect().put("towns-again", remedy);
    assertThat(awaitRows("towns-again", "towns_again.t", 100))
        .extracting(row -> row.get("town"))
        .contains(LONG);
  }

  @Test
  void rowsThatLookLikeANotificationOrAnEnvelopeAreStored() {
    servers.broker().createTopic("alike.outbox", 1);
    servers.broker().createTopic("alike.audit", 1);
    for (int id = 0; id < 20; id++) {
      send(
          "alike.outbox",
          id,
          "{'id':%d,'type':'paid','aggregate_type':'order','additional_data':{},'timestamp':1}"
              .formatted(id));
      send(
          "alike.audit",
          id,
          "{'id':%d,'op':'d','source':{'table':'orders'},'before':{'id':7},'after':null}"
              .formatted(id));
    }
    servers.connect().put("alike", servers.sink("alike[.].*", "alike"));

    assertThat(awaitRows("alike", "alike.outbox", 20))
        .allMatch(row -> "paid".equals(row.get("type")));
    assertThat(awaitRows("alike", "alike.audit", 20))
        .allMatch(row -> "{\"id\":7}".equals(row.get("before")));
  }

  private void send(String topic, int id, String value) {
    Await.result(
        producer.send(new ProducerRecord<>(topic, json("{'id':" + id + "}"), json(value)))::get);
  }

  private static byte[] json(String text) {
    return text.replace('\'', '"').getBytes(UTF_8);
  }

  private List<Map<String, Object>> awaitRows(String connector, String table, int count) {
    servers
        .connect()
        .await(
            connector,
            count + " rows",
            () -> Readers.tarn(servers.warehouse(), table).size() == count);
    List<Map<String, Object>> rows = Readers.tarn(servers.warehouse(), table);
    assertThat(Readers.paimon(servers.warehouse(), table))
        .containsExactlyInAnyOrderElementsOf(rows);
    return rows;
  }
}
