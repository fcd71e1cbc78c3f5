package io.tarn.log.kafka;

import io.tarn.log.LogCursor;
import io.tarn.log.LogRecord;
import io.tarn.table.TarnException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TopicAuthorizationException;

/** Reads what a topic still holds, up to fixed ends. For one thread. */
final class KafkaScan implements LogCursor {
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final String topic;

  /** The partitions that are not yet read to their end. */
  private final Map<TopicPartition, Long> ends = new HashMap<>();

  KafkaScan(ClientSettings settings, String topic, Map<Integer, Long> until, long last) {
    this.topic = topic;
    Map<String, Object> config = settings.consumer();
    config.put("auto.offset.reset", "earliest");
    consumer = KafkaFailures.create(() -> new KafkaConsumer<>(config));
    until.forEach((partition, end) -> ends.put(new TopicPartition(topic, partition), end));
    consumer.assign(List.copyOf(ends.keySet()));
    ends.forEach((partition, end) -> consumer.seek(partition, Math.max(0, end - last)));
  }

  @Override
  public List<LogRecord> poll(Duration timeout) {
    return KafkaFailures.call(
        "read topic " + topic,
        () -> {
          List<LogRecord> records = new ArrayList<>();
          try {
            if (isBehind()) {
              consumer.poll(timeout).forEach(record -> records.add(KafkaCursor.convert(record)));
            }
          } catch (TopicAuthorizationException e) {
            throw new TarnException(
                "Topic %s has records that must be compared with the table. Grant Read on it, or set a new kafka.topic."
                    .formatted(topic),
                e);
          }
          List<TopicPartition> read =
              ends.entrySet().stream()
                  .filter(end -> consumer.position(end.getKey()) >= end.getValue())
                  .map(Map.Entry::getKey)
                  .toList();
          consumer.pause(read);
          read.forEach(ends::remove);
          return records;
        });
  }

  @Override
  public boolean isBehind() {
    return !ends.isEmpty();
  }

  @Override
  public void close() {
    try {
      consumer.close();
    } catch (KafkaException e) {
      throw KafkaFailures.translate("stop reading topic " + topic, e);
    }
  }
}
