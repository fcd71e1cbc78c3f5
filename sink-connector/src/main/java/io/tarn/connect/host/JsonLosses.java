package io.tarn.connect.host;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.tarn.table.TarnException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Finds a value that {@code JsonConverter} or a transform has changed on its way to the task, and
 * words the remedy.
 */
final class JsonLosses {
  private static final ObjectReader JSON =
      new ObjectMapper().reader(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  private static final int DOUBLE_DIGITS = 17;
  private static final String REPLACES_NULLS = "replace.null.with.default";
  private static final String REMOVE_TRANSFORMS =
      "the transforms, and Tarn reads the record's own bytes. It needs none to read Debezium's envelopes, and has options to rename, mask and leave out columns.";

  /** A value that may not have come through: a null that has a default, or else a number. */
  private record Suspect(String field, boolean isNull) {}

  private final boolean schemaless;
  private final String givenSchema;

  /** The settings that are still missing for nulls to stay null. */
  private final List<String> keepNulls = new ArrayList<>();

  JsonLosses(Converters.Side converter, Transforms transforms) {
    schemaless = converter.setting("schemas.enable").equalsIgnoreCase("false");
    givenSchema = converter.setting("schema.content");
    if (!converter.setting(REPLACES_NULLS).equalsIgnoreCase("false")) {
      // The connector's settings of a converter count only if it names the class too.
      keepNulls.add(converter.prefix() + "=org.apache.kafka.connect.json.JsonConverter");
      keepNulls.add(converter.prefix() + "." + REPLACES_NULLS + "=false");
    }
    transforms.withoutFlagOff(REPLACES_NULLS).forEach(key -> keepNulls.add(key + "=false"));
  }

  /** {@code result} is what the task got of the message. */
  Optional<String> find(byte[] message, @Nullable Object result) {
    for (Suspect suspect : suspects(message)) {
      if (!suspect.isNull()) {
        return Optional.of(
            "JsonConverter cannot hold the number in '%s', and has changed it. Remove %s"
                .formatted(suspect.field(), REMOVE_TRANSFORMS));
      }
      if (hasDefault(result, suspect.field()).orElse(!keepNulls.isEmpty())) {
        return Optional.of(
            "JsonConverter or a transform has replaced the null in '%s' with its default. %s %s"
                .formatted(
                    suspect.field(),
                    keepNulls.isEmpty()
                        ? "Remove"
                        : "In the connector, set "
                            + String.join(" and ", keepNulls)
                            + ". Or remove",
                    REMOVE_TRANSFORMS));
      }
    }
    return Optional.empty();
  }

  /** Empty if the row has no such field, as after a rename. */
  private static Optional<Boolean> hasDefault(@Nullable Object result, String name) {
    if (!(result instanceof Struct struct)) {
      return Optional.empty();
    }
    Field field = struct.schema().field(name);
    if (field == null) {
      return struct.schema().field("after") == null
          ? Optional.empty()
          : hasDefault(struct.getWithoutDefault("after"), name);
    }
    Object value = struct.getWithoutDefault(name);
    return Optional.of(value != null && Objects.deepEquals(value, field.schema().defaultValue()));
  }

  private List<Suspect> suspects(byte[] message) {
    List<Suspect> found = new ArrayList<>();
    try {
      JsonNode root = JSON.readTree(message);
      if (schemaless) {
        search("", MissingNode.getInstance(), root, true, found);
      } else if (givenSchema.isEmpty()) {
        search("", root.path("schema"), root.path("payload"), true, found);
      } else {
        search("", JSON.readTree(givenSchema), root, true, found);
      }
    } catch (IOException quotesTheRow) {
      throw new TarnException("JsonConverter has read a record that is not JSON.");
    }
    return found;
  }

  /** A null outside an envelope's new row is a filler, or says something of the source. */
  private static void search(
      String field, JsonNode schema, JsonNode value, boolean nullCounts, List<Suspect> found) {
    if (value.isObject()) {
      Map<String, JsonNode> fields = new HashMap<>();
      schema.path("fields").forEach(each -> fields.put(each.path("field").asText(), each));
      boolean envelope = schema.path("name").asText().endsWith(".Envelope");
      for (Map.Entry<String, JsonNode> entry : value.properties()) {
        String name = entry.getKey();
        // A map's keys are contents of the row, which no message may show.
        search(
            fields.containsKey(name) || field.matches("|before|after") ? name : field,
            fields.getOrDefault(name, schema.path("values")),
            entry.getValue(),
            nullCounts && (!envelope || name.equals("after")),
            found);
      }
    } else if (value.isArray()) {
      value.forEach(element -> search(field, schema.path("items"), element, nullCounts, found));
    } else if (value.isNull()
        ? nullCounts && schema.hasNonNull("default")
        : isChanged(schema.path("type").asText(), value)) {
      found.add(new Suspect(field, value.isNull()));
    }
  }

  private static boolean isChanged(String type, JsonNode value) {
    return switch (type) {
      case "float", "double" -> !value.isNumber();
      case "int8", "int16", "int32", "int64" -> !value.canConvertToLong();
      case "" ->
          value.isIntegralNumber()
              ? !value.canConvertToLong()
              : value.isNumber()
                  && value.decimalValue().stripTrailingZeros().precision() > DOUBLE_DIGITS;
      default -> false;
    };
  }
}
