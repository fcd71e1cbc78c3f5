package io.tarn.log.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.log.LogCursor;
import io.tarn.log.LogRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;

/** A consumer without a group, which also follows partitions that appear later. For one thread. */
final class KafkaCursor implements LogCursor {
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final String topic;
  private final Map<Integer, Long> from;
  private final Set<TopicPartition> assigned = new HashSet<>();

  KafkaCursor(ClientSettings settings, String topic, Map<Integer, Long> from) {
    this.topic = topic;
    this.from = Map.copyOf(from);
    consumer = KafkaFailures.create(() -> new KafkaConsumer<>(settings.consumer()));
  }

  Map<Integer, Long> ends() {
    return KafkaFailures.call(
        "find the end of topic " + topic,
        () ->
            consumer.endOffsets(partitions()).entrySet().stream()
                .collect(Collectors.toMap(end -> end.getKey().partition(), Map.Entry::getValue)));
  }

  @Override
  public List<LogRecord> poll(Duration timeout) {
    return KafkaFailures.call(
        "read topic " + topic,
        () -> {
          List<LogRecord> records = new ArrayList<>();
          assignNewPartitions();
          if (!assigned.isEmpty()) {
            consumer.poll(timeout).forEach(record -> records.add(convert(record)));
          }
          return records;
        });
  }

  private List<TopicPartition> partitions() {
    return consumer.partitionsFor(topic).stream()
        .map(partition -> new TopicPartition(topic, partition.partition()))
        .toList();
  }

  private void assignNewPartitions() {
    List<TopicPartition> added = partitions().stream().filter(p -> !assigned.contains(p)).toList();
    if (assigned.addAll(added)) {
      consumer.assign(assigned);
      for (TopicPartition partition : added) {
        Long offset = from.get(partition.partition());
        if (offset == null) {
          consumer.seekToBeginning(List.of(partition));
        } else {
          consumer.seek(partition, offset);
        }
      }
    }
  }

  static LogRecord convert(ConsumerRecord<byte[], byte[]> record) {
    Map<String, String> headers = new HashMap<>();
    for (Header header : record.headers()) {
      if (header.value() != null) {
        headers.put(header.key(), new String(header.value(), UTF_8));
      }
    }
    return new LogRecord(record.topic(), record.key(), record.value(), headers);
  }

  @Override
  public void close() {
    consumer.close();
  }
}
