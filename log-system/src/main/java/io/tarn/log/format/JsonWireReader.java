package io.tarn.log.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.node.TextNode;
import io.tarn.log.LogRecord;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Takes JSON records apart as text, so that no number changes on the way. */
record JsonWireReader(boolean upsert, boolean schemas) implements WireReader {
  private static final String NULL = "null";

  @Override
  public Parts read(LogRecord record) throws IOException {
    String key = key(record.key());
    byte[] value = record.value();
    if (value == null) {
      return new Parts(key, null, null, "");
    }
    if (upsert) {
      return new Parts(key, null, row(payload(value)), "");
    }
    Map<String, String> envelope = members(payload(value));
    Map<String, String> source = members(member(envelope, "source"));
    return new Parts(
        key,
        row(member(envelope, "before")),
        row(member(envelope, "after")),
        text(member(source, "db")) + "." + text(member(source, "table")));
  }

  @Nullable String key(byte @Nullable [] key) throws IOException {
    return key == null ? null : row(payload(key));
  }

  @Override
  public byte @Nullable [] retraction(byte[] value, long timeMillis) throws IOException {
    if (upsert) {
      return null;
    }
    Map<String, String> envelope = members(payload(value));
    envelope.put("before", member(envelope, "after"));
    envelope.put("after", NULL);
    envelope.put("op", "\"d\"");
    envelope.put("ts_ms", Long.toString(timeMillis));
    Map<String, String> document = envelope;
    if (schemas) {
      document = members(new String(value, UTF_8));
      document.put("payload", object(envelope));
    }
    return object(document).getBytes(UTF_8);
  }

  private String payload(byte[] document) throws IOException {
    String json = new String(document, UTF_8);
    return schemas ? member(members(json), "payload") : json;
  }

  private static @Nullable String row(String json) throws IOException {
    if (json.equals(NULL)) {
      return null;
    }
    Map<String, String> columns = new TreeMap<>(members(json));
    columns.values().removeIf(NULL::equals);
    return object(columns);
  }

  private static String member(Map<String, String> members, String name) throws IOException {
    String json = members.get(name);
    if (json == null) {
      throw new IOException("it has no " + name);
    }
    return json;
  }

  /** An object's values, just as they are written. */
  private static Map<String, String> members(String json) throws IOException {
    Map<String, String> members = new LinkedHashMap<>();
    try (JsonParser in = JsonValueReader.JSON.createParser(json.toCharArray())) {
      if (in.nextToken() != JsonToken.START_OBJECT) {
        throw new IOException("expected an object");
      }
      for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
        in.nextToken();
        int start = (int) in.currentTokenLocation().getCharOffset();
        in.skipChildren().finishToken();
        members.put(name, json.substring(start, (int) in.currentLocation().getCharOffset()));
      }
    }
    return members;
  }

  private static String text(String json) throws IOException {
    try (JsonParser in = JsonValueReader.JSON.createParser(json)) {
      return String.valueOf(in.nextTextValue());
    }
  }

  private static String object(Map<String, String> members) {
    return members.entrySet().stream()
        .map(member -> TextNode.valueOf(member.getKey()) + ":" + member.getValue())
        .collect(joining(",", "{", "}"));
  }
}
