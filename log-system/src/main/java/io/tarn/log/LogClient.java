package io.tarn.log;

import java.util.Map;

/** One cluster of a {@link LogSystem}. Thread-safe. Whatever it opens is closed by the caller. */
public interface LogClient {
  /**
   * Creates the topic if it is missing, and leaves an existing one as it is.
   *
   * @return the topic as it really is
   */
  TopicLimits prepare(TopicSpec topic);

  /**
   * Takes a lane over. When this returns, no earlier writer of the lane can commit, and its open
   * transaction has been committed or aborted.
   */
  LaneWriter openLane(LaneId lane);

  /** A writer without transactions, which sends each record within milliseconds. */
  LogSender openSender();

  /** For each partition, an offset below which every record is already committed or aborted. */
  Map<Integer, Long> ends(String topic);

  /**
   * Reads committed records. Neither this nor {@link #ends} fails for a topic that does not exist
   * yet.
   *
   * @param from where to start in each partition; one that is not named starts at its beginning
   */
  LogCursor read(String topic, Map<Integer, Long> from);

  /**
   * Reads committed records up to the topic's present end, waiting for open transactions before it.
   *
   * @param last how many offsets of each partition are wanted. More records may be given.
   */
  default LogCursor readToEnd(String topic, long last) {
    return read(topic, Map.of());
  }
}
