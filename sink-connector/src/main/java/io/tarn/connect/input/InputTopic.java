package io.tarn.connect.input;

/**
 * A topic, as distinct from any other of its name.
 *
 * @param transactional whether it has been seen to hold transactions, whose markers take offsets
 */
public record InputTopic(String cluster, String id, int partitions, boolean transactional) {
  boolean isSameAs(InputTopic other) {
    return cluster.equals(other.cluster) && id.equals(other.id);
  }

  InputTopic withPartitions(int count) {
    return new InputTopic(cluster, id, count, transactional);
  }

  InputTopic withTransactions() {
    return new InputTopic(cluster, id, partitions, true);
  }

  /** How many offsets may follow the last record without being records. */
  int trailingOffsets() {
    return transactional ? 1 : 0;
  }
}
