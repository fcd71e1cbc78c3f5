package io.tarn.connect.input;

import io.tarn.store.commit.StaleWorkException;
import io.tarn.table.TableName;

/** A table gets its first record from a partition whose earlier records passed other filters. */
public final class NewTableException extends StaleWorkException {
  private static final long serialVersionUID = 1;

  private final transient PartitionProgress partition;
  private final transient TableName table;

  public NewTableException(PartitionProgress partition, TableName table) {
    super("%s may have missed earlier records of %s".formatted(table, partition.partition()));
    this.partition = partition;
    this.table = table;
  }

  PartitionProgress partition() {
    return partition;
  }

  TableName table() {
    return table;
  }
}
