package io.tarn.testkit.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tarn.testkit.Await;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Kafka Connect's REST API, for one worker. Thread-safe. */
public final class ConnectClient {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int REBALANCING = 409;

  private final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .build();
  private final String address;

  /** A worker's answer. */
  public record Reply(int status, String body) {
    public JsonNode json() {
      return Await.result(() -> JSON.readTree(body));
    }
  }

  ConnectClient(String address) {
    this.address = address;
  }

  public String address() {
    return address;
  }

  /** Posts a connector file byte for byte, and returns the connector's name. */
  public String submit(Path file) {
    byte[] content = Await.result(() -> Files.readAllBytes(file));
    return require("POST", "/connectors", content).json().path("name").asText();
  }

  /** Creates a connector, or replaces its settings. */
  public void put(String connector, Map<String, String> settings) {
    require("PUT", path(connector) + "/config", toJson(settings));
  }

  public void delete(String connector) {
    require("DELETE", path(connector), new byte[0]);
  }

  /** Restarts the connector and those of its tasks that have failed. */
  public void restartFailed(String connector) {
    require("POST", path(connector) + "/restart?includeTasks=true&onlyFailed=true", new byte[0]);
  }

  /** Stops a connector, does something, and resumes it. */
  public void whileStopped(String connector, Runnable operation) {
    stop(connector);
    operation.run();
    require(connector, "PUT", "/resume", Map.of());
  }

  /** Returns when its tasks have ended, and so write no more. */
  public void stop(String connector) {
    require(connector, "PUT", "/stop", Map.of());
    Await.until(
        "the tasks to stop",
        () -> {
          JsonNode status = status(connector);
          return status.at("/connector/state").asText().equals("STOPPED")
              && status.path("tasks").isEmpty();
        });
  }

  /** Sets a stopped sink's offset, or with null resets it. */
  public void setOffset(String connector, TopicPartition partition, @Nullable Long offset) {
    Map<String, @Nullable Object> entry = new HashMap<>();
    entry.put(
        "partition",
        Map.of("kafka_topic", partition.topic(), "kafka_partition", partition.partition()));
    entry.put("offset", offset == null ? null : Map.of("kafka_offset", offset));
    require(connector, "PATCH", "/offsets", Map.of("offsets", List.of(entry)));
  }

  /** A worker turns requests away while it rebalances, or while the group still has a member. */
  public void require(String connector, String method, String path, Object body) {
    Await.untilAsserted(
        () -> {
          Reply reply = send(method, path(connector) + path, body);
          if (reply.status() / 100 != 2) {
            throw new AssertionError(reply.body());
          }
        });
  }

  public JsonNode status(String connector) {
    return get(path(connector) + "/status").json();
  }

  /** The stack trace of the connector or of one of its tasks, if one has failed. */
  public Optional<String> failure(String connector) {
    return status(connector).findValuesAsText("trace").stream().findFirst();
  }

  /** Waits for a failure and returns its trace, which a restart may clear at any moment. */
  public String awaitFailure(String connector) {
    List<String> traces = new ArrayList<>();
    Await.until(connector + " to fail", () -> failure(connector).map(traces::add).isPresent());
    return traces.get(0);
  }

  public void requireNoFailure(String connector) {
    Optional<String> trace = failure(connector);
    if (trace.isPresent()) {
      throw new IllegalStateException("Connector " + connector + " failed: " + trace.get());
    }
  }

  /** Waits until the connector has tasks, and they all run. */
  public void awaitRunning(String connector) {
    await(
        connector,
        "its tasks to run",
        () -> {
          JsonNode tasks = status(connector).path("tasks");
          return Set.copyOf(tasks.findValuesAsText("state")).equals(Set.of("RUNNING"));
        });
  }

  /** Waits for a condition, but gives up with the connector's failure as soon as it has one. */
  public void await(String connector, String what, BooleanSupplier condition) {
    Await.until(
        what + " (connector " + connector + ")",
        () -> {
          requireNoFailure(connector);
          return condition.getAsBoolean();
        });
  }

  public Reply get(String path) {
    return Await.result(() -> exchange("GET", path, new byte[0]));
  }

  /** Sends {@code body} as JSON, and returns the reply whatever its status. */
  public Reply send(String method, String path, Object body) {
    return Await.result(() -> exchange(method, path, toJson(body)));
  }

  boolean isHealthy() {
    return Await.result(
        () -> {
          try {
            int health = exchange("GET", "/health", new byte[0]).status();
            // Kafka 3.7 has no such endpoint.
            return health == 200
                || (health == 404 && exchange("GET", "/connectors", new byte[0]).status() == 200);
          } catch (IOException notListening) {
            return false;
          }
        });
  }

  private Reply require(String method, String path, byte[] body) {
    List<Reply> replies = new ArrayList<>();
    Await.until(
        "the workers to finish rebalancing",
        () -> {
          Reply reply = Await.result(() -> exchange(method, path, body));
          boolean again = reply.status() == REBALANCING && !reply.body().contains("already exists");
          return !again && replies.add(reply);
        });
    Reply reply = replies.get(0);
    if (reply.status() / 100 != 2) {
      throw new IllegalStateException(
          "%s %s gave %d: %s".formatted(method, path, reply.status(), reply.body()));
    }
    return reply;
  }

  private Reply exchange(String method, String path, byte[] body)
      throws IOException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(address + path))
            .timeout(Duration.ofMinutes(2))
            .header("Content-Type", "application/json")
            .method(method, HttpRequest.BodyPublishers.ofByteArray(body))
            .build();
    HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
    return new Reply(response.statusCode(), response.body());
  }

  private static byte[] toJson(Object value) {
    return Await.result(() -> JSON.writeValueAsBytes(value));
  }

  private static String path(String connector) {
    return "/connectors/" + URLEncoder.encode(connector, UTF_8).replace("+", "%20");
  }
}
