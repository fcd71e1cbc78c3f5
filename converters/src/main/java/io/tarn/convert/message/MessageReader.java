package io.tarn.convert.message;

import io.debezium.connector.AbstractSourceInfo;
import io.tarn.convert.BadRecordException;
import io.tarn.convert.source.Dialect;
import io.tarn.convert.source.Event;
import io.tarn.convert.source.Headers;
import io.tarn.convert.source.Image;
import io.tarn.convert.source.Op;
import io.tarn.convert.source.Shape;
import io.tarn.convert.source.SourceTable;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * Reads one topic's messages as events: Debezium envelopes, side records, other dialects, and plain
 * or flattened rows, in that order. Events are valid until the next call. Not thread-safe.
 */
public final class MessageReader {
  private static final int MAX_PLANS = 1024;

  private final List<Dialect> dialects;
  private final String prefix;
  private final String opHeader;
  private final String tableHeader;
  private final Event event = new Event();
  private final List<Event> oneEvent = List.of(event);
  private final IdentityHashMap<Shape, MessagePlan> plans = new IdentityHashMap<>(2);
  private final SourceNames names = new SourceNames();
  private MessagePlan plan;

  private SourceTable table = SourceTable.UNNAMED;

  public MessageReader(List<Dialect> dialects, String flattenedPrefix) {
    this.dialects = dialects;
    this.prefix = flattenedPrefix;
    this.opHeader = flattenedPrefix + "op";
    this.tableHeader = flattenedPrefix + "table";
    this.plan = new MessagePlan(Shape.EMPTY, flattenedPrefix);
  }

  @SuppressWarnings("ReferenceEquality") // An equal shape only costs a new plan.
  public List<Event> read(SinkRecord record, Image message, Supplier<@Nullable Image> key) {
    if (message.shape() != plan.shape) {
      replan(message.shape());
    }
    if (plan.sideRecord) {
      return List.of();
    }
    List<Event> events = plan.op < 0 ? null : envelope(message);
    return events == null ? other(record, message, key) : events;
  }

  /** Whether the event, which was read last, came from a relational envelope. */
  @SuppressWarnings("ReferenceEquality")
  public boolean isEnvelope(Event last) {
    return last == event && !event.isFlattened();
  }

  private void replan(Shape shape) {
    if (plans.size() == MAX_PLANS) {
      plans.clear();
    }
    plan = plans.computeIfAbsent(shape, unseen -> new MessagePlan(unseen, prefix));
  }

  /** Null if the message is no relational envelope, like a row with a column called {@code op}. */
  private @Nullable List<Event> envelope(Image message) {
    String code = message.text(plan.op);
    Image source = message.child(plan.source);
    Image before = message.child(plan.before);
    Image after = message.child(plan.after);
    boolean hasRow = before != null || after != null;
    if (code == null
        || holdsScalar(message, plan.before, before)
        || holdsScalar(message, plan.after, after)) {
      return null;
    }
    boolean isEnvelope =
        plan.onlyEnvelopeFields
            ? source != null || hasRow
            : source != null && (hasRow || source.shape().has("connector"));
    return isEnvelope ? change(code, source, before, after) : null;
  }

  private static boolean holdsScalar(Image message, int field, @Nullable Image object) {
    return object == null && field >= 0 && !message.isNull(field);
  }

  private @Nullable List<Event> change(
      @Nullable String code,
      @Nullable Image source,
      @Nullable Image before,
      @Nullable Image after) {
    SourceTable named = source == null ? SourceTable.UNNAMED : names.tableIn(source);
    if (source != null
        && named.table().isEmpty()
        && source.shape().has("collection")
        && !source.shape().has(AbstractSourceInfo.TABLE_NAME_KEY)) {
      return null; // MongoDB's envelope, which is a dialect.
    }
    Op op = Op.of(code);
    if (op == null) {
      if ("m".equals(code)) {
        return List.of();
      }
      throw new BadRecordException(
          "The envelope's op is none of r, c, u, d, t and m. Fix the producer.");
    }
    event.set(op, named, before, after).withOrigin(source);
    return oneEvent;
  }

  private List<Event> other(SinkRecord record, Image message, Supplier<@Nullable Image> key) {
    if (plan.onlyTime && isHeartbeat(record, key)) {
      return List.of();
    }
    for (int i = 0; i < dialects.size(); i++) {
      List<Event> events = dialects.get(i).read(record, message, key);
      if (events != null) {
        return events;
      }
    }
    Op op = flattenedOp(record, message);
    table = flattenedTable(record, message);
    event.set(op, table, op == Op.DELETE ? message : null, op == Op.DELETE ? null : message);
    event.asFlattened();
    return oneEvent;
  }

  private static boolean isHeartbeat(SinkRecord record, Supplier<@Nullable Image> key) {
    if (record.topic().startsWith("__debezium-heartbeat")) {
      return true;
    }
    Image fields = key.get();
    return fields != null && fields.shape().size() == 1 && fields.shape().has("serverName");
  }

  private Op flattenedOp(SinkRecord record, Image row) {
    int flag = plan.deletedFlag;
    if (flag >= 0) {
      String text = row.text(flag);
      if (text == null ? Objects.equals(row.get(flag), true) : text.equals("true")) {
        return Op.DELETE;
      }
    }
    Op op =
        Op.of(plan.flattenedOp < 0 ? Headers.text(record, opHeader) : row.text(plan.flattenedOp));
    return op == null ? Op.UPSERT : op;
  }

  private SourceTable flattenedTable(SinkRecord record, Image row) {
    return plan.flattenedOrigin.table() >= 0
        ? plan.flattenedOrigin.read(row, table)
        : tableInHeaders(record);
  }

  /** The table that {@code add.headers} names, if any. Tombstones can have these headers too. */
  public SourceTable tableInHeaders(SinkRecord record) {
    String name = Headers.text(record, tableHeader);
    return name == null
        ? SourceTable.UNNAMED
        : table.orOther(
            "", Headers.text(record, prefix + "db"), Headers.text(record, prefix + "schema"), name);
  }
}
