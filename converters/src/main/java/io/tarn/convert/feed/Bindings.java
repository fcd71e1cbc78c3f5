package io.tarn.convert.feed;

import io.tarn.convert.column.ColumnRules;
import io.tarn.convert.source.Event;
import io.tarn.convert.source.Image;
import io.tarn.convert.source.Shape;
import io.tarn.store.schema.TableSchema;
import io.tarn.table.TableName;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The bindings of one table's present schema, with the last one at hand. Not thread-safe. */
final class Bindings {
  private record Shapes(Shape row, Shape key, boolean flattened) {}

  private static final int MAX_BINDINGS = 64;

  private final TableName table;
  private final ColumnRules rules;
  private final Placeholders placeholders;
  private final String flattenedPrefix;
  private final Map<Shapes, Binding> known = new HashMap<>();
  private @Nullable TableSchema schema;
  private Shapes lastShapes = new Shapes(Shape.EMPTY, Shape.EMPTY, false);
  private @Nullable Binding last;

  Bindings(TableName table, ColumnRules rules, Placeholders placeholders, String flattenedPrefix) {
    this.table = table;
    this.rules = rules;
    this.placeholders = placeholders;
    this.flattenedPrefix = flattenedPrefix;
  }

  /**
   * The binding for a row and its key.
   *
   * @throws Outgrown if the table must evolve first
   */
  @SuppressWarnings("ReferenceEquality") // Equal instances are found by the slower look-up.
  Binding of(Image row, @Nullable Image key, Event event, Input input, TableSchema current) {
    Shape keyShape = key == null ? Shape.EMPTY : key.shape();
    Binding binding = last;
    if (binding != null
        && current == schema
        && row.shape() == lastShapes.row()
        && keyShape == lastShapes.key()
        && event.isFlattened() == lastShapes.flattened()) {
      return binding;
    }
    if (current != schema || known.size() == MAX_BINDINGS) {
      known.clear();
      last = null;
      schema = current;
    }
    Shapes shapes = new Shapes(row.shape(), keyShape, event.isFlattened());
    binding = known.computeIfAbsent(shapes, unseen -> bind(unseen, key, event, input, current));
    last = binding;
    lastShapes = shapes;
    return binding;
  }

  /** The binding that {@link #of} gave last, unless that was for another schema. */
  @Nullable Binding last(TableSchema current) {
    return current.equals(schema) ? last : null;
  }

  private Binding bind(
      Shapes shapes, @Nullable Image key, Event event, Input input, TableSchema current) {
    if (!new Evolution(table, rules, placeholders, event, input, key)
        .apply(current)
        .equals(current)) {
      throw new Outgrown("The record does not fit the columns of " + table + ".");
    }
    String addedPrefix = shapes.flattened() ? flattenedPrefix : null;
    return new Binding(
        table, current, rules, placeholders, shapes.row(), shapes.key(), addedPrefix);
  }
}
