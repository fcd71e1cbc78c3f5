package io.tarn.testkit.kafka;

import io.tarn.testkit.Await;
import io.tarn.testkit.Folders;
import io.tarn.testkit.process.Child;
import io.tarn.testkit.process.Jars;
import io.tarn.testkit.process.Jvm;
import io.tarn.testkit.process.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** One real KRaft node on loopback, in its own JVM. It creates no topics by itself. */
public final class Broker implements AutoCloseable {
  private final Path folder;
  private final Jvm jvm;
  private final int port = Ports.free();
  private final Path settings;
  private final Admin admin;
  private Child process;

  /** Starts a broker that keeps its data and log in {@code folder}, which the caller deletes. */
  public static Broker start(Path folder) {
    return start(folder, Jvm.QUICK_START, Map.of());
  }

  /** {@code listeners} among the overrides are opened as well as the usual ones. */
  public static Broker start(Path folder, Jvm jvm, Map<String, String> overrides) {
    return new Broker(Folders.create(folder.toAbsolutePath()), jvm, overrides);
  }

  private Broker(Path folder, Jvm jvm, Map<String, String> overrides) {
    this.folder = folder;
    this.jvm = jvm;
    settings = Folders.writeProperties(folder.resolve("broker.properties"), settings(overrides));
    String[] format = {"format", "--cluster-id=" + Uuid.randomUuid(), "--config=" + settings};
    Child.run(
        "format the broker's folder",
        Jvm.QUICK_START.command(Jars.KAFKA_4, folder, "kafka.tools.StorageTool", format),
        folder.resolve("broker.log"));
    process = launch();
    admin = Admin.create(Map.of("bootstrap.servers", bootstrapServers()));
    awaitServing();
  }

  private Map<String, String> settings(Map<String, String> overrides) {
    String controller = Ports.LOOPBACK + ":" + Ports.free();
    Map<String, String> all = new TreeMap<>();
    all.put("process.roles", "broker,controller");
    all.put("node.id", "1");
    all.put("listeners", "PLAINTEXT://" + bootstrapServers() + ",CONTROLLER://" + controller);
    all.put("controller.listener.names", "CONTROLLER");
    all.put("controller.quorum.voters", "1@" + controller);
    all.put("log.dirs", folder.resolve("data").toString());
    all.put("auto.create.topics.enable", "false");
    all.put("offsets.topic.num.partitions", "1");
    all.put("offsets.topic.replication.factor", "1");
    all.put("transaction.state.log.num.partitions", "1");
    all.put("transaction.state.log.replication.factor", "1");
    all.put("transaction.state.log.min.isr", "1");
    all.put("transaction.abort.timed.out.transaction.cleanup.interval.ms", "500");
    all.put("group.initial.rebalance.delay.ms", "0");
    all.put("group.min.session.timeout.ms", "1000");
    // A killed node may register again only when its old session has run out.
    all.put("broker.heartbeat.interval.ms", "250");
    all.put("broker.session.timeout.ms", "5000");
    all.put("log.cleaner.dedupe.buffer.size", "8388608");
    all.put("log.cleaner.backoff.ms", "500");
    overrides.forEach(
        (key, value) ->
            all.merge(
                key, value, (own, given) -> key.equals("listeners") ? own + "," + given : given));
    return all;
  }

  private Child launch() {
    Child child =
        Child.start(
            jvm.command(Jars.KAFKA_4, folder, "kafka.Kafka", settings.toString()),
            folder.resolve("broker.log"));
    child.awaitReady("the broker", this::listens);
    return child;
  }

  private boolean listens() {
    try (Socket probe = new Socket(InetAddress.getLoopbackAddress(), port)) {
      return probe.isConnected();
    } catch (IOException notYet) {
      return false;
    }
  }

  private void awaitServing() {
    process.awaitReady(
        "the broker", () -> !Await.result(admin.describeCluster().nodes()::get).isEmpty());
  }

  public String bootstrapServers() {
    return Ports.LOOPBACK + ":" + port;
  }

  /** A client that the broker owns and closes. */
  public Admin admin() {
    return admin;
  }

  public void createTopic(String name, int partitions) {
    createTopic(name, partitions, Map.of());
  }

  public void createTopic(String name, int partitions, Map<String, String> topicSettings) {
    NewTopic topic = new NewTopic(name, partitions, (short) 1).configs(topicSettings);
    Await.result(admin.createTopics(List.of(topic)).all()::get);
    Await.until("topic " + name, () -> topics().contains(name));
    // Only a leader answers this, and a producer's first batches can be reordered before then.
    Await.until("leaders of " + name, () -> endOffsets(name).size() == partitions);
  }

  /** As retention does. Waits for the offset first, since a transaction's marker comes late. */
  public void deleteBefore(TopicPartition partition, long offset) {
    Await.until(
        "offset " + offset,
        () -> endOffsets(partition.topic()).getOrDefault(partition, 0L) >= offset);
    Await.result(
        admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(offset))).all()::get);
  }

  /** As Kafka's tools do, once the group has no member. */
  public void moveGroup(String connector, TopicPartition partition, long offset) {
    var offsets = Map.of(partition, new OffsetAndMetadata(offset));
    Await.until(
        "the group to be empty",
        () ->
            Await.result(
                admin
                        .alterConsumerGroupOffsets("connect-" + connector, offsets)
                        .all()
                        .toCompletionStage()
                        .handle((done, refusal) -> refusal == null)
                        .toCompletableFuture()
                    ::get));
  }

  public Set<String> topics() {
    return Await.result(admin.listTopics().names()::get);
  }

  public KafkaProducer<byte[], byte[]> producer() {
    return producer(Map.of());
  }

  public KafkaProducer<byte[], byte[]> producer(Map<String, String> overrides) {
    Map<String, Object> all = new HashMap<>();
    all.put("bootstrap.servers", bootstrapServers());
    all.put("compression.type", "lz4");
    all.put("batch.size", "262144");
    all.putAll(overrides);
    return new KafkaProducer<>(all, new ByteArraySerializer(), new ByteArraySerializer());
  }

  /** A {@code read_committed} consumer that starts at the beginning. */
  public KafkaConsumer<byte[], byte[]> consumer() {
    return new KafkaConsumer<>(
        Map.of(
            "bootstrap.servers", bootstrapServers(),
            "isolation.level", "read_committed",
            "auto.offset.reset", "earliest",
            "fetch.max.wait.ms", "50"),
        new ByteArrayDeserializer(),
        new ByteArrayDeserializer());
  }

  /** What a {@code read_committed} consumer can read of a topic now; nothing if it is absent. */
  public List<ConsumerRecord<byte[], byte[]>> records(String topic) {
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    if (!topics().contains(topic)) {
      return records;
    }
    try (KafkaConsumer<byte[], byte[]> consumer = consumer()) {
      consumer.assign(partitions(topic));
      Map<TopicPartition, Long> ends = consumer.endOffsets(consumer.assignment());
      while (ends.entrySet().stream().anyMatch(e -> consumer.position(e.getKey()) < e.getValue())) {
        consumer.poll(Duration.ofMillis(100)).forEach(records::add);
      }
    }
    return records;
  }

  public Map<TopicPartition, Long> endOffsets(String topic) {
    Map<TopicPartition, OffsetSpec> wanted = new HashMap<>();
    partitions(topic).forEach(partition -> wanted.put(partition, OffsetSpec.latest()));
    return Await.result(admin.listOffsets(wanted).all()::get).entrySet().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, end -> end.getValue().offset()));
  }

  /** The offsets that a sink connector's consumer group has committed. */
  public Map<TopicPartition, Long> committedOffsets(String connector) {
    var offsets = admin.listConsumerGroupOffsets("connect-" + connector);
    return Await.result(offsets.partitionsToOffsetAndMetadata()::get).entrySet().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
  }

  /** How many offsets of a topic lie beyond those that a sink connector has committed. */
  public long lag(String connector, String topic) {
    Map<TopicPartition, Long> committed = committedOffsets(connector);
    return endOffsets(topic).entrySet().stream()
        .mapToLong(end -> end.getValue() - committed.getOrDefault(end.getKey(), 0L))
        .sum();
  }

  private List<TopicPartition> partitions(String topic) {
    return Await.result(admin.describeTopics(List.of(topic)).allTopicNames()::get).values().stream()
        .flatMap(description -> description.partitions().stream())
        .map(partition -> new TopicPartition(topic, partition.partition()))
        .toList();
  }

  public Child process() {
    return process;
  }

  public void kill() {
    process.close();
  }

  /** Kills the broker if it runs, and starts it again on the same data and port. */
  public void restart() {
    kill();
    process = launch();
    awaitServing();
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
    kill();
  }
}
