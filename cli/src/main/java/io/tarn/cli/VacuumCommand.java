package io.tarn.cli;

import io.tarn.store.TableStore;
import io.tarn.store.retention.ClockCheck;
import io.tarn.store.retention.Freed;
import io.tarn.store.retention.Vacuum;
import java.time.Duration;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "vacuum", description = "Remove old files that no snapshot or tag names.")
final class VacuumCommand extends CleanUp {
  @Option(
      names = "--older-than",
      paramLabel = "<duration>",
      description = "Take only files of this age: by default 24h, and at least 13h.")
  private Duration age = Vacuum.DEFAULT_AGE;

  @Override
  Freed remove(TableStore store, boolean dryRun, Consumer<Freed> progress) {
    if (!dryRun && store.findHead().isPresent()) {
      ClockCheck.requireNotAhead(store);
    }
    return Vacuum.run(store, age, dryRun, progress);
  }
}
