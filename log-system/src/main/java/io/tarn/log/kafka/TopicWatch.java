package io.tarn.log.kafka;

import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.TimeoutException;

/** Notices deleted topics, which a producer does not: it goes on in their namesakes. */
record TopicWatch(Admin admin, String address) implements AutoCloseable {
  static TopicWatch open(ClientSettings settings) {
    return new TopicWatch(
        KafkaFailures.create(() -> Admin.create(settings.admin())), settings.address());
  }

  /** Empty for a broker that gives topics no ids. */
  static String text(Uuid id) {
    return id == null || id.equals(Uuid.ZERO_UUID) ? "" : id.toString();
  }

  Set<String> replaced(Map<String, String> ids) {
    return KafkaFailures.call(
        "describe the log's topics on " + address,
        () -> {
          Set<String> replaced = new HashSet<>();
          for (var topic : admin.describeTopics(ids.keySet()).topicNameValues().entrySet()) {
            try {
              if (!text(topic.getValue().get().topicId()).equals(ids.get(topic.getKey()))) {
                replaced.add(topic.getKey());
              }
            } catch (ExecutionException e) {
              if (e.getCause() instanceof TimeoutException) {
                throw e;
              }
              // Preparing the topic again cures this, or lays it at the right table's door.
              replaced.add(topic.getKey());
            }
          }
          return replaced;
        });
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }
}
