package io.tarn.store.write;

/**
 * What one flush may hold beyond its buffer's weight. It is asked only once the flush needs some.
 */
public interface FlushMemory {
  /** The same at every call. A single change goes ahead whatever it needs. */
  long limit();

  /** Says what the flush holds now. */
  void hold(long bytes);
}
