package io.tarn.testkit.kafka;

import io.tarn.testkit.Folders;
import io.tarn.testkit.process.Child;
import io.tarn.testkit.process.Jars;
import io.tarn.testkit.process.Jvm;
import io.tarn.testkit.process.Ports;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A stock distributed Connect worker on loopback, in its own JVM. */
public final class Worker implements AutoCloseable {
  private final ProcessBuilder command;
  private final Path log;
  private final ConnectClient rest;
  private Child process;

  /** Workers with the same {@code group} form one Connect cluster. */
  public static Builder builder(Broker broker, String group) {
    return new Builder(broker, group);
  }

  private Worker(ProcessBuilder command, Path log, ConnectClient rest) {
    this.command = command;
    this.log = log;
    this.rest = rest;
    process = launch();
  }

  private Child launch() {
    Child child = Child.start(command, log);
    child.awaitReady("the Connect worker", rest::isHealthy);
    return child;
  }

  public ConnectClient rest() {
    return rest;
  }

  public Child process() {
    return process;
  }

  /** Kills the worker if it runs, and starts it again on the same port. */
  public void restart() {
    close();
    process = launch();
  }

  @Override
  public void close() {
    process.close();
  }

  /** Settings that differ from Kafka's defaults only so that one small node answers soon. */
  public static final class Builder {
    private final Map<String, String> settings = new TreeMap<>();
    private final Map<String, String> environment = new HashMap<>();
    private final List<Path> pluginPath = new ArrayList<>();
    private final List<Path> archives = new ArrayList<>();
    private Jars kafka = Jars.KAFKA_4;
    private Jvm jvm = Jvm.QUICK_START;

    private Builder(Broker broker, String group) {
      settings.put("bootstrap.servers", broker.bootstrapServers());
      settings.put("group.id", group);
      for (String store : List.of("config", "offset", "status")) {
        settings.put(store + ".storage.topic", "_" + group + "-" + store);
        settings.put(store + ".storage.replication.factor", "1");
      }
      settings.put("offset.storage.partitions", "1");
      settings.put("status.storage.partitions", "1");
      settings.put("key.converter", "org.apache.kafka.connect.json.JsonConverter");
      settings.put("value.converter", "org.apache.kafka.connect.json.JsonConverter");
      settings.put("plugin.discovery", "service_load");
      settings.put("config.providers", "env");
      settings.put(
          "config.providers.env.class",
          "org.apache.kafka.common.config.provider.EnvVarConfigProvider");
      settings.put("config.providers.env.param.allowlist.pattern", "TARN_.*");
      settings.put("offset.flush.interval.ms", "500");
      settings.put("scheduled.rebalance.max.delay.ms", "0");
      for (String client : List.of("", "consumer.")) {
        settings.put(client + "session.timeout.ms", "10000");
        settings.put(client + "heartbeat.interval.ms", "500");
      }
    }

    /** {@link Jars#KAFKA_4} by default. */
    public Builder kafka(Jars version) {
      kafka = version;
      return this;
    }

    public Builder jvm(Jvm flags) {
      jvm = flags;
      return this;
    }

    /** Unpacks a Hub archive into the worker's plugin path. */
    public Builder install(Path archive) {
      archives.add(archive);
      return this;
    }

    /** Adds a folder of plugins to {@code plugin.path}. */
    public Builder plugins(Path folder) {
      pluginPath.add(folder.toAbsolutePath());
      return this;
    }

    public Builder set(String key, String value) {
      settings.put(key, value);
      return this;
    }

    public Builder unset(String key) {
      settings.remove(key);
      return this;
    }

    /** Connector settings can read a variable whose name starts with TARN_ as ${env:NAME}. */
    public Builder environment(Map<String, String> variables) {
      environment.putAll(variables);
      return this;
    }

    /** Starts a worker that keeps its files in {@code folder}, which the caller deletes. */
    public Worker start(Path folder) {
      Path home = Folders.create(folder.toAbsolutePath());
      Path installed = Folders.create(home.resolve("plugins"));
      archives.forEach(archive -> Folders.unzip(archive, installed));
      String address = "http://" + Ports.LOOPBACK + ":" + Ports.free();
      Map<String, String> all = new TreeMap<>(settings);
      all.put("listeners", address);
      all.put(
          "plugin.path",
          Stream.concat(Stream.of(installed), pluginPath.stream())
              .map(Path::toString)
              .collect(Collectors.joining(",")));
      Path file = Folders.writeProperties(home.resolve("worker.properties"), all);
      ProcessBuilder command =
          jvm.command(
              kafka, home, "org.apache.kafka.connect.cli.ConnectDistributed", file.toString());
      command.environment().putAll(environment);
      return new Worker(command, home.resolve("worker.log"), new ConnectClient(address));
    }
  }
}
