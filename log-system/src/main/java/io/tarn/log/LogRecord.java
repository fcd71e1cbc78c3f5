package io.tarn.log;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One record of a topic. Nobody changes its arrays or its headers. */
public final class LogRecord {
  private final String topic;
  private final byte @Nullable [] key;
  private final byte @Nullable [] value;
  private final Map<String, String> headers;
  private final int partitions;

  /** Records that are sent in a row often share one {@code headers} instance. */
  public LogRecord(
      String topic, byte @Nullable [] key, byte @Nullable [] value, Map<String, String> headers) {
    this(topic, key, value, headers, 0);
  }

  private LogRecord(
      String topic,
      byte @Nullable [] key,
      byte @Nullable [] value,
      Map<String, String> headers,
      int partitions) {
    this.partitions = partitions;
    this.topic = topic;
    this.key = key;
    this.value = value;
    this.headers = headers;
  }

  public String topic() {
    return topic;
  }

  /** Null for a table without a primary key. */
  public byte @Nullable [] key() {
    return key;
  }

  /** Null for a tombstone. */
  public byte @Nullable [] value() {
    return value;
  }

  public Map<String, String> headers() {
    return headers;
  }

  /** Over how many of the topic's first partitions keys are spread, or 0 for all. */
  public int partitions() {
    return partitions;
  }

  /** The same record, with that many {@link #partitions}. */
  public LogRecord within(int count) {
    return new LogRecord(topic, key, value, headers, count);
  }

  /** The bytes of the key and the value. */
  public long size() {
    return (key == null ? 0L : key.length) + (value == null ? 0L : value.length);
  }
}
