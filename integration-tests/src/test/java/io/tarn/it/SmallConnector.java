package io.tarn.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.testkit.Await;
import io.tarn.testkit.Folders;
import io.tarn.testkit.kafka.Broker;
import io.tarn.testkit.kafka.ConnectClient;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * A connector with nothing but its topic, its warehouse and a short interval, behind the worker's
 * own {@code JsonConverter}. Its records have embedded schemas, as Debezium's do by default.
 */
final class SmallConnector implements AutoCloseable {
  private static final String ID = "{\"field\":\"id\",\"type\":\"int64\"}";

  final String name;
  final TopicPartition partition;
  final Map<String, String> settings = new HashMap<>();
  final Producer<byte[], byte[]> producer;
  Path warehouse;
  String table;
  private final ConnectClient connect;

  SmallConnector(Broker broker, ConnectClient connect, String name, Path warehouse) {
    this(broker, connect, name, warehouse, 1, Map.of());
  }

  SmallConnector(
      Broker broker,
      ConnectClient connect,
      String name,
      Path warehouse,
      int partitions,
      Map<String, String> topicSettings) {
    this.connect = connect;
    this.name = name;
    this.warehouse = warehouse;
    partition = new TopicPartition(name, 0);
    table = "default." + name;
    broker.createTopic(name, partitions, topicSettings);
    producer = broker.producer(Map.of("max.request.size", "4000000", "compression.type", "none"));
    settings.put("connector.class", "io.tarn.connect.TarnSinkConnector");
    settings.put("topics", name);
    settings.put("tarn.commit.interval.ms", "200");
  }

  void post() {
    settings.put("tarn.warehouse", warehouse.toString());
    connect.put(name, settings);
  }

  void whileStopped(Runnable event) {
    connect.whileStopped(name, event);
  }

  static String key(long id) {
    return struct(ID, "{\"id\":" + id + "}");
  }

  /** A row with a text that has a default, and a double. Both are given as JSON. */
  static String row(long id, String note, String ratio) {
    return struct(
        ID
            + ",{\"field\":\"note\",\"type\":\"string\",\"optional\":true,\"default\":\"none\"}"
            + ",{\"field\":\"ratio\",\"type\":\"double\",\"optional\":true}",
        "{\"id\":%d,\"note\":%s,\"ratio\":%s}".formatted(id, note, ratio));
  }

  private static String struct(String fields, String payload) {
    return "{\"schema\":{\"type\":\"struct\",\"fields\":[%s]},\"payload\":%s}"
        .formatted(fields, payload);
  }

  void insert(long... ids) {
    for (long id : ids) {
      send(key(id), row(id, "\"kept\"", "1.5"));
    }
  }

  void send(String key, String value) {
    send(producer, 0, key, value);
  }

  void send(Producer<byte[], byte[]> through, int to, String key, String value) {
    Await.result(through.send(new ProducerRecord<>(name, to, bytes(key), bytes(value)))::get);
  }

  private static byte[] bytes(String text) {
    return text == null ? null : text.getBytes(UTF_8);
  }

  List<Map<String, Object>> rows() {
    return Readers.tarn(Folders.create(warehouse), table);
  }

  List<Long> ids() {
    return rows().stream().map(row -> (Long) row.get("id")).toList();
  }

  void awaitIds(Long... ids) {
    Await.untilAsserted(
        () ->
            assertThat(ids())
                .as(() -> connect.failure(name).orElse(""))
                .containsExactlyInAnyOrder(ids));
  }

  /** An earlier failure may still show. */
  void awaitStop(String... words) {
    Await.untilAsserted(() -> assertThat(connect.failure(name).orElse("")).contains(words));
  }

  @Override
  public void close() {
    producer.close();
    if (connect.get("/connectors/" + name).status() == 200) {
      connect.stop(name);
      connect.delete(name);
    }
  }
}
