package io.tarn.it;

import static io.tarn.it.SmallConnector.key;
import static io.tarn.it.SmallConnector.row;

import io.tarn.testkit.Project;
import io.tarn.testkit.kafka.Worker;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Two workers that mean different folders by one {@code tarn.warehouse}. */
@ExtendWith(Servers.Shared.class)
class SeparateDisksIT {
  @TempDir Path folder;

  @Test
  void stopAndFillOneWarehouseOnceTheyShareIt(Servers servers) {
    try (Worker first = start(servers, "first");
        Worker second = start(servers, "second");
        SmallConnector sink =
            new SmallConnector(
                servers.broker(),
                second.rest(),
                "separate",
                folder.resolve("shared"),
                2,
                Map.of())) {
      sink.settings.put("tasks.max", "2");
      sink.settings.put("tarn.warehouse", "${env:TARN_WAREHOUSE}");
      first.rest().put(sink.name, sink.settings);
      for (int id = 0; id < 2; id++) {
        sink.send(sink.producer, id, key(id), row(id, "null", "null"));
      }
      sink.awaitStop("another warehouse", "one shared store");

      sink.post();
      sink.awaitIds(0L, 1L);
    }
  }

  private Worker start(Servers servers, String name) {
    return Worker.builder(servers.broker(), "separate")
        .install(Project.archive())
        .environment(Map.of("TARN_WAREHOUSE", folder.resolve(name + "-disk").toString()))
        .start(folder.resolve(name));
  }
}
