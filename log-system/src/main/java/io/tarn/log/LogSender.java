package io.tarn.log;

import io.tarn.table.TarnException;
import org.jspecify.annotations.Nullable;

/** Writes records outside transactions. Thread-safe. */
public interface LogSender extends LogConnection {
  /** Hears once of each record, on any thread. */
  interface Receipt {
    /** Called with null if the record is durable. */
    void done(@Nullable TarnException failure);
  }

  /** Waits a bounded time for room in the buffer. If it throws, the receipt hears nothing. */
  void send(LogRecord record, Receipt receipt);
}
