package io.tarn.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;

/** The ways in which a worker can hand a task the same JSON. */
public enum Carrier {
  BYTES,
  /** A {@code Struct} if a schema is embedded, and otherwise a {@code Map}. */
  JSON_CONVERTER,
  /** Always a {@code Map}, which still holds any embedded schema. */
  MAP,
  STRING;

  private static final JsonConverter WITH_SCHEMAS = converter(true);
  private static final JsonConverter WITHOUT_SCHEMAS = converter(false);
  private static final AtomicLong OFFSETS = new AtomicLong();

  private static JsonConverter converter(boolean schemas) {
    JsonConverter converter = new JsonConverter();
    converter.configure(
        Map.of("schemas.enable", schemas, "replace.null.with.default", false), false);
    return converter;
  }

  /** A record at a higher offset than all before it. */
  public SinkRecord record(String topic, String key, String value, Map<String, String> headers) {
    ConnectHeaders converted = new ConnectHeaders();
    headers.forEach(
        (name, text) ->
            converted.add(
                name,
                new SimpleHeaderConverter().toConnectHeader(topic, name, text.getBytes(UTF_8))));
    SchemaAndValue k = convert(key);
    SchemaAndValue v = convert(value);
    return new SinkRecord(
        topic,
        0,
        k.schema(),
        k.value(),
        v.schema(),
        v.value(),
        OFFSETS.incrementAndGet(),
        1000L,
        TimestampType.CREATE_TIME,
        converted);
  }

  public SinkRecord record(String topic, String key, String value) {
    return record(topic, key, value, Map.of());
  }

  SchemaAndValue convert(String json) {
    if (json == null) {
      return SchemaAndValue.NULL;
    }
    byte[] bytes = json.getBytes(UTF_8);
    return switch (this) {
      case BYTES -> new SchemaAndValue(null, bytes);
      case STRING -> new SchemaAndValue(null, json);
      case MAP -> WITHOUT_SCHEMAS.toConnectData("", bytes);
      case JSON_CONVERTER ->
          (json.startsWith("{\"schema\":{") ? WITH_SCHEMAS : WITHOUT_SCHEMAS)
              .toConnectData("", bytes);
    };
  }
}
