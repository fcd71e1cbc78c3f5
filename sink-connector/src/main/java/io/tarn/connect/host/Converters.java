package io.tarn.connect.host;

import io.tarn.table.TarnException;
import java.util.Map;

/** The converters that the worker puts a connector's records through. */
record Converters(Side key, Side value, Side header) {
  /**
   * @param prefix of its settings: {@code key.converter} or {@code value.converter}
   * @param type the class or its alias; empty if it is not known
   * @param settings those of the connector or of the worker, whichever names the class
   */
  record Side(String prefix, String type, Map<String, String> settings) {
    private static Side of(
        String prefix, Map<String, String> worker, Map<String, String> connector) {
      Map<String, String> settings =
          connector.getOrDefault(prefix, "").isBlank() ? worker : connector;
      return new Side(prefix, settings.getOrDefault(prefix, "").strip(), settings);
    }

    boolean isJson() {
      return type.matches("(org\\.apache\\.kafka\\.connect\\.json\\.)?Json(Converter)?");
    }

    boolean mayFail() {
      return !type.matches(
          "(org\\.apache\\.kafka\\.connect\\.\\w+\\.)?(ByteArray|String|SimpleHeader)(Converter)?");
    }

    String setting(String name) {
      return settings.getOrDefault(prefix + "." + name, "").strip();
    }
  }

  static final String RAW =
      "key.converter and value.converter to org.apache.kafka.connect.converters.ByteArrayConverter";

  static Converters named(Map<String, String> worker, Map<String, String> connector) {
    return new Converters(
        Side.of("key.converter", worker, connector),
        Side.of("value.converter", worker, connector),
        Side.of("header.converter", worker, connector));
  }

  /** Throws unless both are known. */
  static Converters of(Map<String, String> worker, Map<String, String> connector) {
    Converters converters = named(worker, connector);
    if (converters.key().type().isEmpty() || converters.value().type().isEmpty()) {
      throw new TarnException(
          "This Connect runtime hides its converters, and JsonConverter changes some values. In the connector, set "
              + RAW
              + ".");
    }
    return converters;
  }

  boolean mayFail() {
    return key.mayFail() || value.mayFail() || (!header.type().isEmpty() && header.mayFail());
  }
}
