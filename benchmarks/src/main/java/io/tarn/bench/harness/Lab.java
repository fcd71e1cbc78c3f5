package io.tarn.bench.harness;

import io.tarn.testkit.Folders;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.kafka.connect.sink.SinkTask;

/** Makes tapes and runs in one scratch folder, and prints what runs used. */
public final class Lab {
  private static final int WARM_UP_EVENTS = 1_000_000;

  private final Path folder;
  private final Map<String, String> overrides;
  private boolean headed;

  /** {@code overrides} are connector settings that win over a benchmark's own. */
  public Lab(Path folder, Map<String, String> overrides) {
    this.folder = folder;
    this.overrides = Map.copyOf(overrides);
  }

  public Path folder() {
    return folder;
  }

  public Tape tape(Load load) {
    return new Tape(load, folder.resolve("tapes"));
  }

  public Run start(Tape tape, Map<String, String> settings) {
    return start(tape, settings, task -> new TapeSinkTask());
  }

  public Run start(Tape tape, Map<String, String> settings, IntFunction<SinkTask> tasks) {
    Map<String, String> all = new HashMap<>(settings);
    all.putAll(overrides);
    Path warehouse = folder.resolve("warehouse");
    Folders.delete(warehouse);
    return new Run(tape, Folders.create(warehouse), all, tasks);
  }

  /**
   * Has the JIT compile the sink, with many commits and compactions. Otherwise the first run of a
   * comparison would pay for that, and flatter the second.
   */
  public void warmUp(int events) {
    Tape tape = tape(new Load(Math.min(events, WARM_UP_EVENTS), 4, 2, 2, shape -> shape));
    try (Run run = start(tape, Map.of("tarn.commit.interval.ms", "200"))) {
      run.drive(TaskDriver::drain);
    }
  }

  /** Drains a load through Tarn, checks the rows, prints a line and returns the seconds. */
  public double measure(String title, Load load, Map<String, String> settings) {
    try (Run run = start(tape(load), settings)) {
      return measure(title, load, run);
    }
  }

  public double measure(String title, Load load, Run run) {
    Gauges.Usage usage = run.drive(TaskDriver::drain);
    run.check();
    if (!headed) {
      headed = true;
      print(
          "%-24s %11s %8s %10s %7s %6s %8s %11s",
          "run", "events", "seconds", "events/s", "cpu s", "gc s", "threads", "open files");
    }
    print(
        "%-24s %,11d %8.2f %,10.0f %7.1f %6.1f %8d %11d",
        title,
        load.events(),
        usage.seconds(),
        load.events() / usage.seconds(),
        usage.cpuSeconds(),
        usage.gcSeconds(),
        usage.threads(),
        usage.openFiles());
    return usage.seconds();
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the classpath.
  public static void print(String format, Object... values) {
    System.out.println(String.format(Locale.ROOT, format, values));
  }
}
