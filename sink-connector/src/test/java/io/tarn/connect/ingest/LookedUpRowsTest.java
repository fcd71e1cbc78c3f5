package io.tarn.connect.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.connect.fake.Events;
import io.tarn.connect.fake.FakeSite;
import io.tarn.connect.fake.FakeWorkerTask;
import io.tarn.log.LogRecord;
import io.tarn.log.testing.MemoryLog;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;

/** Flushes whose stored rows, 16 MiB in all, are four times what the task lends them. */
class LookedUpRowsTest {
  private static final TopicPartition P0 = new TopicPartition("src.public.t", 0);
  private static final String UNAVAILABLE = "__debezium_unavailable_value";
  private static final int ROWS = 128;

  private final FakeSite site = new FakeSite(1);

  private static String body(long id) {
    return id + "x".repeat(128 << 10);
  }

  private FakeWorkerTask load(MemoryLog log, LongFunction<String> inserts) {
    log.options("changes", "log.consistency=eventual")
        .forEach((key, value) -> site.config.put("tarn.table." + key, value));
    site.config.put("tarn.worker.buffer.size", "16 mb");
    FakeWorkerTask task = site.start(P0);
    LongStream.range(0, ROWS).forEach(id -> site.kafka.send(P0, Events.key(id), inserts.apply(id)));
    site.drain(task);
    return task;
  }

  private long dataFiles() {
    return site.files.paths().stream().filter(path -> path.endsWith(".parquet")).count();
  }

  @Test
  void eachRecordIsSentWholeOrRefusedWhicheverPartItIsIn() {
    try (MemoryLog log = new MemoryLog()) {
      site.config.put("errors.tolerance", "all");
      site.config.put("errors.deadletterqueue.topic.name", "refused");
      FakeWorkerTask task = load(log, id -> Events.insert("t", id, body(id)));
      long loaded = dataFiles();
      for (long id = 0; id < ROWS; id++) {
        long key = id % 50 == 49 ? -id : id;
        site.kafka.send(P0, Events.key(key), Events.update("t", key, UNAVAILABLE));
      }
      site.drain(task);

      assertThat(dataFiles() - loaded).isGreaterThanOrEqualTo(4);
      assertThat(site.kafka.deadLetters)
          .extracting(SinkRecord::kafkaOffset)
          .containsExactly(ROWS + 49L, ROWS + 99L);
      List<LogRecord> updates = log.records("changes").stream().skip(ROWS).toList();
      assertThat(updates).hasSize(ROWS - 2);
      for (LogRecord update : updates) {
        long id = Long.parseLong(new String(update.key(), UTF_8).replaceAll("\\D", ""));
        assertThat(update.headers()).containsEntry("tarn.input", "src.public.t/0/" + (ROWS + id));
        assertThat(new String(update.value(), UTF_8).contains('"' + body(id) + '"')).isTrue();
      }
      assertThat(
              site.rows("t")
                  .equals(LongStream.range(0, ROWS).mapToObj(id -> id + "=" + body(id)).toList()))
          .isTrue();
      assertThat(task.metrics().getBufferBytes()).isZero();
    }
  }

  @Test
  void oneMessageOfManyRowsIsSplitAndKeepsTheirPlaces() {
    try (MemoryLog log = new MemoryLog()) {
      String message =
          "{'data':[%s],'database':'shop','table':'t','es':1,'isDdl':false,'pkNames':['id'],'mysqlType':{'id':'int','n':'int','body':'text'},'type':'%s'}";
      site.config.put("tarn.source.format", "canal");
      FakeWorkerTask task =
          load(
              log,
              id ->
                  message
                      .formatted(
                          "{'id':'%d','n':'0','body':'%s'}".formatted(id, body(id)), "INSERT")
                      .replace('\'', '"'));
      long loaded = dataFiles();
      String rows =
          LongStream.range(0, ROWS)
              .mapToObj("{'id':'%d','n':'1'}"::formatted)
              .collect(Collectors.joining(","));
      site.kafka.send(P0, null, message.formatted(rows, "UPDATE").replace('\'', '"'));
      site.drain(task);

      assertThat(dataFiles() - loaded).isGreaterThanOrEqualTo(4);
      assertThat(
              log.records("changes").stream()
                  .skip(ROWS)
                  .map(change -> change.headers().getOrDefault("tarn.place", "0")))
          .containsExactlyElementsOf(LongStream.range(0, ROWS).mapToObj(String::valueOf).toList());
    }
  }
}
