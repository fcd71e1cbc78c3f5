package io.tarn.convert.message;

import io.debezium.data.Envelope;
import java.util.HashMap;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * Passes records on, having loaded what will be read of them into the processor's cache. A worker
 * converts a whole batch first, so by then each step into a record's maps waits for memory. Taken
 * for several records in a row, the steps wait side by side. For one thread.
 */
public final class Lookahead implements Iterator<SinkRecord> {
  private static final int GROUP = 16;
  private static final HashMap<?, ?> NONE = new HashMap<>();

  private final Iterator<SinkRecord> records;
  private final SinkRecord[] group = new SinkRecord[GROUP];
  private final HashMap<?, ?>[] keys = new HashMap<?, ?>[GROUP];
  private final HashMap<?, ?>[] values = new HashMap<?, ?>[GROUP];
  private final HashMap<?, ?>[] children = new HashMap<?, ?>[GROUP];
  private int size;
  private int next;

  @SuppressWarnings("UnusedVariable") // Without it, the compiler would drop the early loads.
  private int touched;

  public Lookahead(Iterator<SinkRecord> records) {
    this.records = records;
  }

  @Override
  public boolean hasNext() {
    return next < size || records.hasNext();
  }

  @Override
  public SinkRecord next() {
    if (next == size) {
      loadGroup();
    }
    return group[next++];
  }

  private void loadGroup() {
    if (!records.hasNext()) {
      throw new NoSuchElementException();
    }
    next = 0;
    for (size = 0; size < GROUP && records.hasNext(); size++) {
      group[size] = records.next();
    }
    int maps = 0;
    for (int i = 0; i < size; i++) {
      keys[i] = asMap(group[i].key());
      values[i] = asMap(group[i].value());
      maps += values[i].size();
    }
    if (maps > 0) {
      loadMaps();
    }
  }

  private void loadMaps() {
    loadText(values, Envelope.FieldName.OPERATION);
    loadChildren(Envelope.FieldName.SOURCE);
    for (String name : SourceNames.FIELDS) {
      loadText(children, name);
    }
    // Any name reaches a map's table.
    loadChildren(Envelope.FieldName.AFTER);
    loadText(children, "");
    loadText(keys, "");
  }

  private void loadChildren(String name) {
    for (int i = 0; i < size; i++) {
      children[i] = asMap(values[i].get(name));
    }
  }

  private void loadText(HashMap<?, ?>[] maps, String name) {
    int sum = 0;
    for (int i = 0; i < size; i++) {
      sum += maps[i].get(name) instanceof String text ? text.length() : 0;
    }
    touched += sum;
  }

  /** Another kind of map may refuse a name, or be changed by reading it. */
  @SuppressWarnings("NonApiType")
  private static HashMap<?, ?> asMap(@Nullable Object value) {
    return value != null && value.getClass() == HashMap.class ? (HashMap<?, ?>) value : NONE;
  }
}
