package io.tarn.log;

import java.time.Duration;
import java.util.List;

/** Reads one topic, for one thread. */
public interface LogCursor extends AutoCloseable {
  /**
   * The next records, in order within each partition, or none within {@code timeout}. Fails, and
   * does not skip, if records were deleted before they could be read.
   */
  List<LogRecord> poll(Duration timeout);

  /** Whether a cursor of {@link LogClient#readToEnd} has more to give, after a poll with none. */
  default boolean isBehind() {
    return false;
  }

  @Override
  void close();
}
