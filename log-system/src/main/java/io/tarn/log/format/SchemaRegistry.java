package io.tarn.log.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tarn.log.LogUnavailableException;
import io.tarn.log.settings.LogOptions;
import io.tarn.table.TarnException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.Base64;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Registers and reads schemas through Confluent's REST API. */
final class SchemaRegistry {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int TIMEOUT_MILLIS = 10_000;
  private static final int MAX_REPLY_BYTES = 8 << 20;

  private final Map<String, String> options;
  private final String url;

  SchemaRegistry(Map<String, String> options) {
    this.options = options;
    url = LogOptions.REGISTRY_URL.in(options).replaceAll("/+$", "");
  }

  /** The schema's id. Registering it again gives the same one. Subjects are legal topic names. */
  int register(String subject, String schema) {
    String doing = "register a schema as %s at %s".formatted(subject, url);
    return call(doing, "/subjects/" + subject + "/versions", schema, "id", JsonNode::isInt)
        .intValue();
  }

  String schema(int id) {
    String doing = "read schema %d at %s".formatted(id, url);
    return call(doing, "/schemas/ids/" + id, null, "schema", JsonNode::isTextual).textValue();
  }

  /** Posts the schema if there is one, and returns a field of the reply. */
  private JsonNode call(
      String doing, String path, @Nullable String schema, String field, Predicate<JsonNode> valid) {
    try {
      HttpURLConnection call = (HttpURLConnection) URI.create(url + path).toURL().openConnection();
      try {
        send(call, schema);
        JsonNode value = reply(call, doing).path(field);
        if (!valid.test(value)) {
          throw new TarnException(
              "Cannot %s: its reply has no %s. Check log.registry.url.".formatted(doing, field));
        }
        return value;
      } finally {
        call.disconnect();
      }
    } catch (IOException e) {
      throw new LogUnavailableException("Cannot %s: %s".formatted(doing, e), e);
    }
  }

  private void send(HttpURLConnection call, @Nullable String schema) throws IOException {
    call.setConnectTimeout(TIMEOUT_MILLIS);
    call.setReadTimeout(TIMEOUT_MILLIS);
    // A redirect would carry the credentials elsewhere.
    call.setInstanceFollowRedirects(false);
    call.setRequestProperty("Accept", "application/vnd.schemaregistry.v1+json, application/json");
    String user = LogOptions.REGISTRY_USER_INFO.in(options);
    String token = LogOptions.REGISTRY_TOKEN.in(options);
    if (!token.isEmpty()) {
      call.setRequestProperty("Authorization", "Bearer " + token);
    } else if (!user.isEmpty()) {
      call.setRequestProperty(
          "Authorization", "Basic " + Base64.getEncoder().encodeToString(user.getBytes(UTF_8)));
    }
    if (schema == null) {
      return;
    }
    call.setRequestMethod("POST");
    call.setRequestProperty("Content-Type", "application/vnd.schemaregistry.v1+json");
    call.setDoOutput(true);
    try (OutputStream body = call.getOutputStream()) {
      body.write(JSON.writeValueAsBytes(Map.of("schema", schema)));
    }
  }

  private static JsonNode reply(HttpURLConnection call, String doing) throws IOException {
    int status = call.getResponseCode();
    String failure = "Cannot %s: it answered %d.".formatted(doing, status);
    if (status >= 500 || status == 408 || status == 429) {
      throw new LogUnavailableException(failure, null);
    }
    if (status == 409) {
      throw new TarnException(
          failure + " The table's schema breaks the subject's compatibility rule. Relax the rule.");
    }
    if (status / 100 != 2) {
      throw new TarnException(failure + " Check the log.registry options.");
    }
    try (InputStream reply = call.getInputStream()) {
      return JSON.readTree(reply.readNBytes(MAX_REPLY_BYTES));
    }
  }
}
