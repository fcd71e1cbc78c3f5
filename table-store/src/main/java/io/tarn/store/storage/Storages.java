package io.tarn.store.storage;

import io.tarn.store.TablePaths;
import io.tarn.store.encryption.KeySettings;
import io.tarn.store.environment.Environment;
import io.tarn.store.option.Option;
import io.tarn.table.TarnException;
import java.net.URI;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Opens the storage that a warehouse's location names. */
public final class Storages {
  /** Every storage setting but those that go to Hadoop. */
  public static final List<Option<?>> OPTIONS =
      Stream.of(S3Options.ALL, HdfsOptions.ALL, KeySettings.ALL).flatMap(List::stream).toList();

  private static final Pattern SCHEME = Pattern.compile("([A-Za-z][A-Za-z0-9+.-]+):/");

  private Storages() {}

  /**
   * Checks the settings, and touches neither a file nor the network. Those that start with {@code
   * hadoop.} go to Hadoop without that prefix. Any key may have the connector's {@code tarn.} in
   * front.
   */
  public static Storage open(String warehouse, Map<String, String> given) {
    Map<String, String> settings = checked(given);
    Storage files = files(warehouse, settings);
    return KeySettings.areSet(settings) ? new KeyedStorage(files, settings) : files;
  }

  private static Storage files(String warehouse, Map<String, String> settings) {
    if (warehouse.isBlank()) {
      throw new TarnException("The warehouse is empty. Give a folder's path or URI.");
    }
    Locations.check(warehouse);
    Matcher prefix = SCHEME.matcher(warehouse);
    String scheme = prefix.lookingAt() ? prefix.group(1).toLowerCase(Locale.ROOT) : "";
    return switch (scheme) {
      case "" -> local(warehouse);
      case "file" -> local(filePath(warehouse));
      case "hdfs", "viewfs" -> new HadoopStorage(warehouse, settings);
      case "s3", "s3a" -> new S3Storage(S3Location.parse(warehouse), settings);
      default ->
          throw new TarnException(
              "Tarn cannot use a warehouse on %s. Give a local path, or a file:, s3:, s3a:, hdfs: or viewfs: URI."
                  .formatted(scheme));
    };
  }

  /** Whether {@link #open} honours the key. */
  public static boolean isSetting(String written) {
    String key = written.replaceFirst("^tarn\\.", "");
    return key.startsWith("hadoop.")
        || OPTIONS.stream().anyMatch(option -> option.key().equals(key));
  }

  /** Refuses a store that cannot create a file only if it is absent, which commits rest on. */
  public static void checkCanCommit(Storage storage, Environment environment) {
    String path = TablePaths.OWN_FOLDER + "/.probe-" + environment.newId();
    byte[] first = {1};
    boolean exclusive =
        storage.publish(path, first)
            && !storage.publish(path, new byte[] {2})
            && Arrays.equals(storage.read(path), first);
    storage.delete(path);
    if (!exclusive
        || (storage.mayIgnoreRaces() && !PublishRace.isExclusive(storage, environment, path))) {
      throw new TarnException(
          "%s lets one writer replace another's new file, so commits would be lost. Use another store."
              .formatted(storage.locate("")));
    }
  }

  private static Storage local(String path) {
    try {
      return new LocalStorage(Path.of(path));
    } catch (InvalidPathException e) {
      throw new TarnException("The warehouse is not a valid path: " + e.getReason() + ".", e);
    }
  }

  private static String filePath(String location) {
    String path = location.replaceFirst("(?i)^file:(//(localhost)?(?=/))?", "");
    if (path.startsWith("//")) {
      throw new TarnException("A file: warehouse cannot name a host. Write file:///<path>.");
    }
    try {
      URI uri = URI.create(path);
      return uri.getQuery() == null && uri.getFragment() == null ? uri.getPath() : path;
    } catch (IllegalArgumentException notEscaped) {
      // Hadoop-style locations leave spaces and percent signs as they are.
      return path;
    }
  }

  private static Map<String, String> checked(Map<String, String> given) {
    Map<String, String> settings = new HashMap<>();
    given.forEach(
        (written, value) -> {
          String key = written.replaceFirst("^tarn\\.", "");
          boolean known = isSetting(key);
          if (!known && Stream.of("s3.", "hdfs.", "encryption.").anyMatch(key::startsWith)) {
            throw new TarnException("Tarn does not honour " + written + ". See docs/storage.md.");
          }
          if (key.startsWith("hadoop.") || (known && !value.isBlank())) {
            settings.put(key, value);
          }
        });
    S3Options.check(settings);
    HdfsOptions.check(settings);
    return settings;
  }
}
