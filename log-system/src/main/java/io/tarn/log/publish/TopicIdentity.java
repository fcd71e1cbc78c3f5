package io.tarn.log.publish;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarn.log.TopicLimits;
import io.tarn.log.TopicSpec;

/**
 * The very topic that a log was begun in.
 *
 * @param partitions how many it had then. Keys stay within those, since moving one breaks its
 *     order.
 */
record TopicIdentity(String name, String id, int partitions) {
  /** Before a log has begun, and in what earlier versions stored. */
  static final TopicIdentity UNKNOWN = new TopicIdentity("", "", 0);

  static TopicIdentity read(JsonNode json) {
    return new TopicIdentity(
        json.path("topic").asText(),
        json.path("topicId").asText(),
        json.path("partitions").asInt());
  }

  ObjectNode write(ObjectNode json) {
    return json.put("topic", name).put("topicId", id).put("partitions", partitions);
  }

  /** This, if it is the topic that was found, and otherwise that one. */
  TopicIdentity or(TopicSpec topic, TopicLimits found) {
    return name.equals(topic.name()) && id.equals(found.id()) && partitions <= found.partitions()
        ? this
        : new TopicIdentity(topic.name(), found.id(), found.partitions());
  }
}
