package io.tarn.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.testkit.Await;
import io.tarn.testkit.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Rows 1 and 2 are loaded, something happens to the warehouse or the group, and row 3 arrives. */
@ExtendWith(Servers.Shared.class)
class WarehouseEventsIT {
  private final Servers servers;
  private SmallConnector sink;

  @TempDir Path folder;

  WarehouseEventsIT(Servers servers) {
    this.servers = servers;
  }

  @BeforeEach
  void loadRowOne(TestInfo test) {
    String name = test.getTestMethod().orElseThrow().getName();
    sink = new SmallConnector(servers.broker(), servers.connect(), name, folder.resolve("lake"));
    sink.insert(1);
    sink.post();
    sink.awaitIds(1L);
  }

  @AfterEach
  void close() {
    sink.close();
  }

  private void loadRowTwo() {
    sink.insert(2);
    sink.awaitIds(1L, 2L);
    Await.until("the group", () -> servers.broker().lag(sink.name, sink.name) == 0);
  }

  private void requireAllAfter(Runnable event) {
    loadRowTwo();
    sink.whileStopped(event);
    sink.insert(3);
    sink.awaitIds(1L, 2L, 3L);
    assertThat(Readers.paimon(sink.warehouse, sink.table)).hasSize(3);
  }

  @Test
  void deleted() {
    requireAllAfter(() -> Folders.delete(sink.warehouse));
  }

  @Test
  void emptiedOfAllButHiddenFiles() {
    requireAllAfter(
        () ->
            Folders.list(sink.warehouse).stream()
                .filter(file -> !file.getFileName().toString().startsWith("."))
                .forEach(Folders::delete));
  }

  @Test
  void movedAwayUnderARunningTask() throws IOException {
    loadRowTwo();
    Files.move(sink.warehouse, folder.resolve("gone"));
    sink.insert(3);
    sink.awaitIds(1L, 2L, 3L);
  }

  @Test
  void changed() {
    requireAllAfter(
        () -> {
          sink.warehouse = folder.resolve("another");
          sink.post();
        });
  }

  @Test
  void tablesRenamed() {
    requireAllAfter(
        () -> {
          sink.table = "renamed.rows";
          sink.settings.put("tarn.table.name", sink.table);
          sink.post();
        });
  }

  @Test
  void restored() {
    Path backup = folder.resolve("backup");
    sink.whileStopped(() -> Folders.copy(sink.warehouse, backup));
    requireAllAfter(
        () -> {
          Folders.delete(sink.warehouse);
          Folders.copy(backup, sink.warehouse);
        });
  }

  @Test
  void rolledBackByPaimon() {
    requireAllAfter(() -> Readers.openWithPaimon(sink.warehouse, sink.table).rollbackTo(1L));
  }

  @Test
  void snapshotOverwrittenByPaimon() throws Exception {
    // Paimon prepares the second snapshot in a copy, and its rename lands on Tarn's.
    Path copy = folder.resolve("copy");
    sink.whileStopped(() -> Folders.copy(sink.warehouse, copy));
    var paimon = Readers.openWithPaimon(copy, sink.table).newBatchWriteBuilder();
    try (var write = paimon.newWrite();
        var commit = paimon.newCommit()) {
      write.write(GenericRow.of(1L, BinaryString.fromString("by Paimon"), 0.0));
      commit.commit(write.prepareCommit());
    }

    requireAllAfter(
        () -> {
          for (String part : List.of("bucket-0", "manifest", "snapshot")) {
            Path at = Path.of("default.db", sink.name, part);
            for (Path file : Folders.list(copy.resolve(at))) {
              Path target = sink.warehouse.resolve(at).resolve(file.getFileName());
              Await.result(() -> Files.move(file, target, StandardCopyOption.REPLACE_EXISTING));
            }
          }
        });
  }

  @Test
  void groupMovedPastUnreadRecords() {
    sink.whileStopped(
        () -> {
          sink.insert(2);
          servers.broker().moveGroup(sink.name, sink.partition, 2);
        });
    sink.insert(3);
    sink.awaitIds(1L, 2L, 3L);
  }

  @Test
  void lostWhenKafkaHasForgottenToo() {
    loadRowTwo();
    sink.whileStopped(
        () -> {
          Folders.delete(sink.warehouse);
          servers.broker().deleteBefore(sink.partition, 1);
        });
    sink.insert(3);
    sink.awaitStop("starts at offset 1", "tarn.input.start.midstream=true");
    assertThat(sink.rows()).isEmpty();

    sink.settings.put("tarn.input.start.midstream", "true");
    sink.post();
    sink.awaitIds(2L, 3L);
  }

  @Test
  void oneTableDeleted() {
    sink.whileStopped(() -> Folders.delete(sink.warehouse.resolve("default.db/" + sink.name)));
    sink.awaitStop(sink.table, "dropped or replaced");
  }
}
