package io.tarn.connect.input;

/**
 * An offset that the consumer group has committed. A task stamps its commits with the name of its
 * run, and Kafka's tools leave the metadata empty.
 */
public record GroupOffset(long offset, String metadata) {
  static final String STAMP = "tarn:";

  boolean isByTask() {
    return metadata.startsWith(STAMP);
  }

  String run() {
    return metadata.substring(STAMP.length());
  }
}
