package io.tarn.log;

import java.util.Map;

/**
 * Writes a lane's records and progress in transactions, for one thread at a time. A transaction
 * starts with the first call after opening or committing. After any failure the writer is closed,
 * and whether its last commit happened is learnt from the next writer's {@link #progress}.
 */
public interface LaneWriter extends LogConnection {
  /** The last value committed for each key by any writer of this lane, as of opening. */
  Map<String, String> progress();

  void send(LogRecord record);

  /** Makes the records sent and these progress entries visible together, or not at all. */
  void commit(Map<String, String> progress);

  /** Abandons an open transaction. Never throws. */
  @Override
  void close();
}
