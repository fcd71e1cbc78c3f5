package io.tarn.connect.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tarn.store.TableStore;
import io.tarn.store.schema.SchemaOptions;
import io.tarn.store.schema.TableSchema;
import io.tarn.store.storage.Storage;
import io.tarn.table.TableName;
import io.tarn.table.TarnException;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Files that say which tables a connector has fed from a topic. The consumer group may be ahead of
 * a quiet table, so only a marker can show that a table with consumed records has gone.
 * Thread-safe.
 */
public final class Markers {
  /** A table, and the id that it had when the topic first fed it. */
  public record Marker(String path, TableName table, String tableId) {
    /** Whether the table is still the one that was fed. */
    public boolean matches(TableStore store) {
      return store.schemas().latest().map(Markers::idOf).filter(tableId::equals).isPresent();
    }
  }

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int VERSION = 1;
  private static final String FOLDER = ".tarn/markers";

  private final Storage storage;
  private final String connector;

  public Markers(Storage storage, String connector) {
    this.storage = storage;
    this.connector = connector;
  }

  /** Must precede the topic's first commit to the table. */
  public void write(String topic, TableStore table, TableSchema schema) {
    String path = folder(topic) + "/" + fileName(table.name().toString());
    if (storage.status(path).isEmpty()) {
      String content =
          JSON.createObjectNode()
              .put("version", VERSION)
              .put("connector", connector)
              .put("table", table.name().toString())
              .put("tableId", idOf(schema))
              .toString();
      storage.publish(path, content.getBytes(UTF_8));
    }
    Marker marker = read(path);
    if (!marker.tableId().equals(idOf(schema))) {
      throw gone(marker, topic);
    }
  }

  public List<Marker> list(String topic) {
    return markersIn(folder(topic)).toList();
  }

  /** The topic's markers under every connector's name. */
  List<Marker> listOfAllConnectors(String topic) {
    return files(FOLDER).flatMap(name -> markersIn(FOLDER + "/" + name + "/t-" + topic)).toList();
  }

  private Stream<Marker> markersIn(String folder) {
    return files(folder).map(name -> read(folder + "/" + name));
  }

  /** The topics that have markers. */
  public List<String> topics() {
    return files(root()).toList();
  }

  public void delete(Marker marker) {
    storage.delete(marker.path());
  }

  public TarnException gone(Marker marker, String topic) {
    return new TarnException(
        "Table %s has been dropped or replaced since topic %s fed it, so records that were consumed are missing from it. To load it again, stop the connector and reset its offsets through Connect's REST API, which loads the topic's other tables again too. To spare those, delete %s and move only the consumer group, with Kafka's tools. To go on without the records, just delete that file."
            .formatted(marker.table(), topic, storage.locate(marker.path())));
  }

  private Stream<String> files(String folder) {
    // Temporary files start with a dot, and topic folders with a prefix of their own.
    return storage.list(folder).stream()
        .map(Storage.Entry::name)
        .filter(name -> !name.startsWith("."))
        .map(name -> name.replaceFirst("^t-", ""))
        .sorted();
  }

  private Marker read(String path) {
    try {
      JsonNode json = JSON.readTree(storage.read(path));
      return new Marker(
          path,
          TableName.parse(json.required("table").asText()),
          json.required("tableId").asText());
    } catch (IOException | IllegalArgumentException e) {
      throw new TarnException("The marker " + storage.locate(path) + " is corrupt. Delete it.", e);
    }
  }

  String root() {
    return FOLDER + "/" + fileName(connector);
  }

  String folder(String topic) {
    return root() + "/t-" + topic;
  }

  /** Names can be any text of any length. */
  private static String fileName(String name) {
    return UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString();
  }

  private static String idOf(TableSchema schema) {
    return schema.options().getOrDefault(SchemaOptions.TABLE_ID, "");
  }
}
