package io.tarn.convert.bulk;

import io.tarn.convert.feed.PlainRows;
import io.tarn.convert.json.JsonGroup;
import io.tarn.convert.route.Route;
import io.tarn.convert.source.Image;
import io.tarn.convert.source.Op;
import io.tarn.convert.source.Passage;
import io.tarn.store.write.ChangeBuffer;
import io.tarn.store.write.ChangeKind;
import java.util.Arrays;
import java.util.function.Supplier;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * What a record must look like to be converted as an earlier one was, and how that was. For one
 * thread.
 */
public final class Form {
  /** How a record carries all that chose its table and columns. */
  interface Look {
    /** Whether its rows have this field of their shape, which may be only declared. */
    boolean has(int field);

    RecordLanes newLanes(Supplier<JsonGroup> json, long maxBytes);
  }

  final String topic;
  final Look look;
  final PlainRows rows;
  final Passage[] passages;
  final int[] keyColumns;
  private final Route route;
  private final @Nullable ChangeKind[] kindsByLetter = new ChangeKind[128];

  /** The form of an envelope that has just given one of these rows, if it came as JSON or maps. */
  public static @Nullable Form of(
      SinkRecord record, Image message, @Nullable Image key, Route route, PlainRows rows) {
    Look look =
        record.value() instanceof byte[]
            ? JsonLook.of(record, message, key)
            : MapLook.of(record, message, key, rows.passages());
    return look == null ? null : new Form(record.topic(), look, route, rows);
  }

  private Form(String topic, Look look, Route route, PlainRows rows) {
    this.topic = topic;
    this.look = look;
    this.route = route;
    this.rows = rows;
    passages = rows.passages().stream().filter(p -> look.has(p.field())).toArray(Passage[]::new);
    keyColumns = rows.keyColumns();
    Arrays.setAll(kindsByLetter, letter -> rows.kindOf(Op.of(Character.toString(letter))));
  }

  /** Whether its rows belong in this buffer, to which a record of this route went. */
  public boolean suits(Route lastRoute, ChangeBuffer buffer) {
    return route.equals(lastRoute) && rows.suit(buffer);
  }

  /** The kind of row for an envelope's {@code op}, or null if it is not plain. */
  @Nullable ChangeKind kindOf(int letter) {
    return kindsByLetter[letter];
  }
}
