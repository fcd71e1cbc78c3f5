package io.tarn.convert.bulk;

import static java.util.Objects.requireNonNull;

import io.debezium.connector.AbstractSourceInfo;
import io.debezium.data.Envelope.FieldName;
import io.tarn.convert.feed.PlainRows;
import io.tarn.convert.json.JsonGroup;
import io.tarn.convert.json.JsonImage;
import io.tarn.convert.json.Outline;
import io.tarn.convert.json.Outline.Hole;
import io.tarn.convert.json.Outline.Span;
import io.tarn.convert.message.SourceNames;
import io.tarn.convert.route.Route;
import io.tarn.convert.source.Image;
import io.tarn.convert.source.Op;
import io.tarn.convert.source.Passage;
import io.tarn.convert.source.Shape;
import io.tarn.store.write.ChangeBuffer;
import io.tarn.store.write.ChangeKind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * What a record must look like to be converted as an earlier one was, and how that was. Everything
 * that chose the table and its columns is outside the outlines' holes. Immutable.
 */
public final class Form {
  /** Stands for a null key. */
  static final byte[] NO_KEY = {};

  /** In place of a slot, for a value that is no hole. */
  private static final int FIXED = -1;

  final String topic;
  private final Route route;
  final PlainRows rows;
  final Outline envelope;
  final Outline row;
  final Outline key;
  final int width;
  final Passage[] passages;
  final int[] keyColumns;
  private final @Nullable ChangeKind[] kindsByLetter = new ChangeKind[128];

  /**
   * The form of an envelope that has just given one of these rows, if both it and its key are raw
   * JSON objects.
   */
  public static @Nullable Form of(
      SinkRecord record, Image message, @Nullable Image key, Route route, PlainRows rows) {
    Shape shape = message.shape();
    int before = shape.indexOf(FieldName.BEFORE);
    int after = shape.indexOf(FieldName.AFTER);
    if (!(record.value() instanceof byte[] value
        && message instanceof JsonImage envelope
        && envelope.child(after) instanceof JsonImage row
        && envelope.child(shape.indexOf(FieldName.SOURCE)) instanceof JsonImage source
        && (before < 0 || shape.field(before).type().equals(shape.field(after).type())))) {
      return null;
    }
    if (record.key() == null) {
      Outline none = new Outline(NO_KEY, new Span(0, 0), List.of());
      return new Form(record.topic(), value, envelope, row, source, none, route, rows);
    }
    if (record.key() instanceof byte[] bytes && key instanceof JsonImage fields) {
      Outline keyed =
          new Outline(bytes, new Span(0, bytes.length), holes(fields, field -> JsonGroup.IGNORED));
      return new Form(record.topic(), value, envelope, row, source, keyed, route, rows);
    }
    return null;
  }

  private Form(
      String topic,
      byte[] value,
      JsonImage message,
      JsonImage after,
      JsonImage source,
      Outline key,
      Route route,
      PlainRows rows) {
    this.topic = topic;
    this.route = route;
    this.rows = rows;
    this.key = key;
    List<Hole> holes = holes(message, field -> slotInEnvelope(message.shape().field(field).name()));
    holes.addAll(holes(source, field -> slotInSource(source.shape().field(field).name())));
    envelope = new Outline(value, new Span(0, value.length), holes);
    Span span = requireNonNull(message.span(message.shape().indexOf(FieldName.AFTER)));
    row = new Outline(value, span, holes(after, field -> JsonGroup.FIELDS + field));
    width = after.shape().size();
    passages =
        rows.passages().stream().filter(p -> after.span(p.field()) != null).toArray(Passage[]::new);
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

  private static List<Hole> holes(JsonImage object, IntUnaryOperator slots) {
    List<Hole> holes = new ArrayList<>();
    for (int field = 0; field < object.shape().size(); field++) {
      Span span = object.span(field);
      int slot = slots.applyAsInt(field);
      if (span != null && slot != FIXED) {
        holes.add(new Hole(span, slot));
      }
    }
    return holes;
  }

  private static int slotInEnvelope(String field) {
    return switch (field) {
      case FieldName.BEFORE -> JsonGroup.OLD_ROW;
      case FieldName.AFTER -> JsonGroup.NEW_ROW;
      case FieldName.OPERATION -> JsonGroup.OP;
      case FieldName.SOURCE -> FIXED;
      default -> JsonGroup.IGNORED;
    };
  }

  private static int slotInSource(String field) {
    return switch (field) {
      // These change so rarely that a new form costs less than a hole.
      case AbstractSourceInfo.DEBEZIUM_VERSION_KEY, AbstractSourceInfo.DEBEZIUM_CONNECTOR_KEY ->
          FIXED;
      default -> SourceNames.FIELDS.contains(field) ? FIXED : JsonGroup.IGNORED;
    };
  }
}
