package io.tarn.connect.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.connect.fake.Events;
import io.tarn.connect.fake.FakeSite;
import io.tarn.connect.fake.FakeWorkerTask;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** When buffers are flushed before their commit. The task may hold about 100 rows. */
class FlushingTest {
  private static final TopicPartition P0 = new TopicPartition("src.public.all", 0);
  private static final String BODY = "x".repeat(1000);

  private final FakeSite site = new FakeSite(1);
  private FakeWorkerTask task;

  @BeforeEach
  void start() {
    site.config.put("tarn.worker.buffer.size", "200 kb");
    task = site.start(P0);
  }

  private void feed(int from, int to, int tables) {
    for (int id = from; id < to; id++) {
      site.kafka.send(P0, Events.key(id), Events.insert("t" + id % tables, id, BODY));
      task.poll(1);
      assertThat(task.metrics().getBufferBytes()).isLessThanOrEqualTo(100 << 10);
      site.threads.runAll();
    }
  }

  private long dataFiles() {
    return site.files.paths().stream().filter(path -> path.endsWith(".parquet")).count();
  }

  @Test
  void oneTableLeavesHalfOfTheMemoryForReadingOn() {
    feed(0, 45, 1);
    assertThat(dataFiles()).isZero();
    feed(45, 55, 1);
    assertThat(dataFiles()).isOne();
  }

  @Test
  void manyTablesFillMostOfTheMemoryAndFlushOneAtATime() {
    feed(0, 80, 20);
    assertThat(dataFiles()).isZero();
    feed(80, 90, 20);
    assertThat(dataFiles()).isOne();

    // Each flush takes about twice the mean buffer of four rows.
    feed(90, 600, 20);
    assertThat(dataFiles()).isBetween(55L, 75L);
    site.drain(task);
    assertThat(site.rows("t7")).hasSize(30);
  }
}
