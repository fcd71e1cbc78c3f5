package io.tarn.log;

/**
 * What an existing topic is, takes and keeps.
 *
 * @param maxRecordBytes the largest {@link LogRecord#size} that is sure to be accepted
 * @param sizeSetting the setting that raises that limit, as a user would look for it
 * @param compacted whether the topic keeps only each key's last record
 * @param id what tells it from a topic that is made again under its name, or empty
 * @param partitions or 0 if the log does not say
 * @param unused whether it is sure that nothing was ever written to it
 */
public record TopicLimits(
    long maxRecordBytes,
    String sizeSetting,
    boolean compacted,
    String id,
    int partitions,
    boolean unused) {

  /** For a log that knows no more of its topics. */
  public TopicLimits(long maxRecordBytes, String sizeSetting, boolean compacted) {
    this(maxRecordBytes, sizeSetting, compacted, "", 0, false);
  }
}
