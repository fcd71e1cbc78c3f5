package io.tarn.convert.message;

import io.debezium.data.Envelope;
import java.util.HashMap;
import java.util.List;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * Loads what will be read of converted records into the processor's cache. A worker converts a
 * whole batch first, so by then each step into a record's maps waits for memory. Taken for several
 * records in a row, the steps wait side by side. For one thread.
 */
public final class Lookahead {
  private static final int GROUP = 16;
  private static final HashMap<?, ?> NONE = new HashMap<>();

  private final HashMap<?, ?>[] keys = new HashMap<?, ?>[GROUP];
  private final HashMap<?, ?>[] values = new HashMap<?, ?>[GROUP];
  private final HashMap<?, ?>[] children = new HashMap<?, ?>[GROUP];
  private int size;

  @SuppressWarnings("UnusedVariable") // Without it, the compiler would drop the early loads.
  private int touched;

  /** Says that the record at this place comes next. */
  public void reach(List<SinkRecord> records, int place) {
    if (place % GROUP == 0) {
      loadGroup(records, place);
    }
  }

  private void loadGroup(List<SinkRecord> records, int from) {
    size = Math.min(GROUP, records.size() - from);
    int maps = 0;
    for (int i = 0; i < size; i++) {
      keys[i] = asMap(records.get(from + i).key());
      values[i] = asMap(records.get(from + i).value());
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
