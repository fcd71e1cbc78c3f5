package io.tarn.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cli.Main;
import io.tarn.testkit.Await;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Masks and {@code tarn alter} beside a real worker. Every sensitive value starts with "private".
 */
@ExtendWith(Servers.Shared.class)
class MaskingIT {
  private final Servers servers;
  private final Producer<byte[], byte[]> producer;
  private final String secret;

  MaskingIT(Servers servers) {
    this.servers = servers;
    producer = servers.broker().producer();
    secret = servers.environment().get("TARN_MASK_KEY");
  }

  @AfterEach
  void close() {
    producer.close();
    servers.deleteConnectors();
  }

  @ParameterizedTest
  @ValueSource(strings = {"transactional", "eventual"})
  void noClearValueReachesAFileAFolderNameOrTheChangelog(String consistency) throws Exception {
    String name = "masked_" + consistency;
    Map<String, String> settings = sink(name);
    settings.put(
        "tarn.table.columns.mask", "id=hash, town=hash, phone=redact, born=null, notes=drop");
    settings.put("tarn.table.partition", "town");
    settings.put("tarn.table.log.system", "kafka");
    settings.put("tarn.table.log.consistency", consistency);
    settings.put("tarn.table.kafka.bootstrap.servers", servers.broker().bootstrapServers());
    settings.put("tarn.table.kafka.topic", "changelog." + name);
    servers.connect().put(name, settings);
    String row =
        "'town':'%s','phone':'private-3','born':'private-4','notes':'private-5','visits':%d";
    send(name, "c", "private-1", row.formatted("private-2", 1));
    send(name, "c", "private-6", row.formatted("private-7", 1));
    awaitRows(name, 2);
    send(name, "u", "private-1", row.formatted("__debezium_unavailable_value", 2));
    send(name, "d", "private-6", "'town':''");

    Map<String, Object> expected =
        new HashMap<>(
            Map.of(
                "id", hash("private-1"), "town", hash("private-2"), "phone", "***", "visits", 2L));
    expected.put("born", null);
    assertThat(awaitRows(name, 1)).containsExactly(expected);
    Await.untilAsserted(
        () ->
            assertThat(servers.broker().records("changelog." + name))
                .hasSizeGreaterThanOrEqualTo(4));
    for (var change : servers.broker().records("changelog." + name)) {
      assertThat(Stream.of(change.key(), change.value()).filter(Objects::nonNull))
          .noneMatch(bytes -> new String(bytes, UTF_8).contains("private"));
    }
    List<String> stored = new ArrayList<>();
    servers.connect().delete(name);
    Await.untilAsserted(() -> stored.addAll(namesAndContents(name)));
    assertThat(stored)
        .anyMatch(text -> text.contains("PAR1") && text.contains(expected.get("id").toString()));
    assertThat(stored).noneMatch(text -> text.contains("private-") || text.contains(secret));
    assertThat(servers.workerLog()).doesNotContain(secret);
  }

  @Test
  void aRunningConnectorOutlivesAlterAndADroppedColumnComesBackMasked() throws Exception {
    String name = "remasked";
    Map<String, String> settings = sink(name);
    servers.connect().put(name, settings);
    send(name, "c", "a", "'mail':'private-1','note':'x'");
    awaitRows(name, 1);

    alter(name, "--rename-column=note=remark", "--add-column=extra=INT");
    send(name, "c", "b", "'mail':'private-2','note':'y'");
    assertThat(awaitRows(name, 2)).extracting(row -> row.get("remark")).containsExactly("x", "y");

    settings.put("tarn.table.columns.rename", "note=remark");
    settings.put("tarn.table.columns.mask", "mail=hash");
    servers.connect().delete(name);
    servers.connect().put(name, settings);
    send(name, "c", "c", "'mail':'private-3','note':'z'");
    assertThat(servers.connect().awaitFailure(name))
        .contains("without a mask", "--drop-column")
        .doesNotContain("private-");

    alter(name, "--drop-column=mail");
    servers.connect().restartFailed(name);
    Await.until("the task to run again", () -> servers.connect().failure(name).isEmpty());
    List<Map<String, Object>> rows = awaitRows(name, 3);
    assertThat(rows)
        .extracting(row -> row.get("mail"))
        .containsExactly(null, null, hash("private-3"));
    assertThat(rows).extracting(row -> row.get("remark")).containsExactly("x", "y", "z");
  }

  @Test
  void protectionsAddUpAndARenameStopsTheTaskUntilTheNewNameIsListed() {
    String name = "renamed";
    String own = "tarn.tables." + name + ".t.";
    Map<String, String> settings = sink(name);
    settings.put("tarn.table.columns.mask", "phone=redact");
    settings.put("tarn.table.columns.exclude", "s.t.Notes, pin");
    settings.put(own + "columns.mask", "born=null");
    settings.put(own + "columns.exclude", "email");
    servers.connect().put(name, settings);
    String rest = ",'phone':'private-2','born':'private-3','notes':'private-4'";
    send(name, "c", "a", "'email':'private-1'" + rest);
    awaitRows(name, 1);

    send(name, "c", "b", "'former':'private-5'" + rest + ",'email':null");
    assertThat(servers.connect().awaitFailure(name))
        .contains("'former'", "columns.exclude")
        .doesNotContain("private-");
    settings.put(own + "columns.exclude", "email, former");
    servers.connect().delete(name);
    servers.connect().put(name, settings);
    assertThat(awaitRows(name, 2).get(1)).containsOnlyKeys("id", "phone", "born");
    servers.connect().delete(name);
    Await.untilAsserted(
        () -> assertThat(namesAndContents(name)).noneMatch(text -> text.contains("private-")));
  }

  private Map<String, String> sink(String name) {
    servers.broker().createTopic(name, 1);
    Map<String, String> settings = servers.sink(name, name);
    settings.put("tarn.table.columns.mask.key", "${env:TARN_MASK_KEY}");
    settings.put("tarn.table.file.compression", "none");
    return settings;
  }

  private void send(String topic, String op, String id, String columns) {
    String value =
        "{'%s':{'id':'%s',%s},'%s':null,'source':{'connector':'postgresql','name':'src','db':'d','schema':'s','table':'t'},'op':'%s'}"
            .formatted(
                op.equals("d") ? "before" : "after",
                id,
                columns,
                op.equals("d") ? "after" : "before",
                op);
    Await.result(
        producer.send(new ProducerRecord<>(topic, json("{'id':'" + id + "'}"), json(value)))::get);
  }

  private static byte[] json(String text) {
    return text.replace('\'', '"').getBytes(UTF_8);
  }

  private List<Map<String, Object>> awaitRows(String name, int count) {
    servers
        .connect()
        .await(
            name,
            count + " rows",
            () -> Readers.tarn(servers.warehouse(), name + ".t").size() == count);
    List<Map<String, Object>> rows = Readers.tarn(servers.warehouse(), name + ".t");
    assertThat(Readers.paimon(servers.warehouse(), name + ".t"))
        .containsExactlyInAnyOrderElementsOf(rows);
    return rows;
  }

  private void alter(String name, String... changes) {
    var err = new ByteArrayOutputStream();
    String[] words =
        Stream.concat(
                Stream.of("alter", servers.warehouse().toString(), name + ".t"), Stream.of(changes))
            .toArray(String[]::new);
    assertThat(Main.run(OutputStream.nullOutputStream(), err, false, words))
        .as(err.toString(UTF_8))
        .isZero();
  }

  /** A lease may go while the connector stops, so the caller tries again. */
  private List<String> namesAndContents(String name) {
    Path root = servers.warehouse().resolve(name + ".db");
    List<String> texts = new ArrayList<>();
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        texts.add(root.relativize(file) + new String(Files.readAllBytes(file), ISO_8859_1));
      }
    } catch (IOException | UncheckedIOException e) {
      throw new AssertionError(e);
    }
    return texts;
  }

  private String hash(String text) throws Exception {
    Mac mac = Mac.getInstance("HmacSHA256");
    mac.init(new SecretKeySpec(secret.getBytes(UTF_8), "HmacSHA256"));
    return HexFormat.of().formatHex(mac.doFinal(text.getBytes(UTF_8)));
  }
}
