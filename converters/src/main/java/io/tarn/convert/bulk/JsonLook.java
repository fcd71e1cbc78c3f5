package io.tarn.convert.bulk;

import static java.util.Objects.requireNonNull;

import io.debezium.connector.AbstractSourceInfo;
import io.debezium.data.Envelope.FieldName;
import io.tarn.convert.json.JsonGroup;
import io.tarn.convert.json.JsonImage;
import io.tarn.convert.json.Outline;
import io.tarn.convert.json.Outline.Hole;
import io.tarn.convert.json.Outline.Span;
import io.tarn.convert.message.SourceNames;
import io.tarn.convert.registry.Frame;
import io.tarn.convert.source.Image;
import io.tarn.convert.source.Passage;
import io.tarn.convert.source.Shape;
import io.tarn.store.column.Batch;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Raw JSON with a sample's very bytes, but for the values that choose nothing. For one thread. */
final class JsonLook implements Form.Look {
  /** Stands for a null key. */
  private static final byte[] NO_KEY = {};

  /** In place of a slot, for a value that is no hole. */
  private static final int FIXED = -1;

  private final Outline envelope;
  private final Outline row;
  private final Outline key;
  private final boolean[] inRow;

  static @Nullable JsonLook of(SinkRecord record, Image message, @Nullable Image key) {
    Shape shape = message.shape();
    int before = shape.indexOf(FieldName.BEFORE);
    int after = shape.indexOf(FieldName.AFTER);
    byte[] rawKey = rawKey(record);
    if (record.value() instanceof byte[] value
        && message instanceof JsonImage envelope
        && envelope.child(after) instanceof JsonImage row
        && envelope.child(shape.indexOf(FieldName.SOURCE)) instanceof JsonImage source
        && (before < 0 || shape.field(before).type().equals(shape.field(after).type()))
        && rawKey != null
        && (record.key() == null || key instanceof JsonImage)) {
      List<Hole> holes =
          key instanceof JsonImage fields ? holes(fields, field -> JsonGroup.IGNORED) : List.of();
      return new JsonLook(
          value, envelope, row, source, new Outline(rawKey, new Span(0, rawKey.length), holes));
    }
    return null;
  }

  private JsonLook(
      byte[] value, JsonImage message, JsonImage after, JsonImage source, Outline key) {
    this.key = key;
    List<Hole> holes = holes(message, field -> slotInEnvelope(message.shape().field(field).name()));
    holes.addAll(holes(source, field -> slotInSource(source.shape().field(field).name())));
    envelope = new Outline(value, new Span(0, value.length), holes);
    Span span = requireNonNull(message.span(message.shape().indexOf(FieldName.AFTER)));
    row = new Outline(value, span, holes(after, field -> JsonGroup.FIELDS + field));
    inRow = new boolean[after.shape().size()];
    for (int field = 0; field < inRow.length; field++) {
      inRow[field] = after.span(field) != null;
    }
  }

  private static byte @Nullable [] rawKey(SinkRecord record) {
    Object key = record.key();
    return key == null ? NO_KEY : key instanceof byte[] raw && raw.length > 0 ? raw : null;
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
      case FieldName.SOURCE -> FIXED; // It has holes of its own.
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

  @Override
  public boolean has(int field) {
    return inRow[field];
  }

  @Override
  public RecordLanes newLanes(Supplier<JsonGroup> json, long maxBytes) {
    JsonGroup group = json.get();
    group.clear();
    return new RecordLanes() {
      @Override
      public boolean add(SinkRecord record) {
        byte[] rawKey = rawKey(record);
        return record.value() instanceof byte[] value
            && rawKey != null
            && Math.max(value.length, rawKey.length) <= maxBytes
            && !Frame.mayBeIn(record.headers())
            && group.add(value, envelope, rawKey, key);
      }

      @Override
      public void scan() {
        group.scan(envelope, row, inRow.length, key);
      }

      @Override
      public int letter(int lane) {
        return group.fits(lane) ? group.letter(lane) : 0;
      }

      @Override
      public boolean hasNewRow(int lane) {
        return group.hasNewRow(lane);
      }

      @Override
      public void copy(
          Passage passage, int from, int to, Batch batch, int shift, boolean[] declined) {
        group.copy(passage, from, to, batch, shift, declined);
      }
    };
  }
}
