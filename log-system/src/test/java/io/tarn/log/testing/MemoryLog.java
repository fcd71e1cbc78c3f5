package io.tarn.log.testing;

import static java.util.Objects.requireNonNull;

import io.tarn.log.LaneFencedException;
import io.tarn.log.LaneId;
import io.tarn.log.LaneWriter;
import io.tarn.log.LogClient;
import io.tarn.log.LogCursor;
import io.tarn.log.LogRecord;
import io.tarn.log.LogSender;
import io.tarn.log.LogUnavailableException;
import io.tarn.log.TopicLimits;
import io.tarn.log.TopicSpec;
import io.tarn.table.TarnException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** One cluster of {@link MemoryLogSystem}, with faults on demand. Thread-safe. */
public final class MemoryLog implements LogClient, AutoCloseable {
  /** The moments at which a hook can throw or act. */
  public enum Step {
    PREPARE,
    OPEN,
    SEND,
    BEFORE_COMMIT,
    AFTER_COMMIT
  }

  private static final Map<String, MemoryLog> CLUSTERS = new ConcurrentHashMap<>();
  private static final AtomicInteger MADE = new AtomicInteger();

  private final String name;
  private final Map<String, Topic> topics = new HashMap<>();
  private final Map<LaneId, Integer> epochs = new HashMap<>();
  private final Map<LaneId, Map<String, String>> progress = new HashMap<>();
  private final List<Runnable> unacknowledged = new ArrayList<>();
  private volatile Consumer<Step> hook = step -> {};
  private volatile long maxRecordBytes = 1 << 20;
  private volatile String refusedTopic = "";
  private volatile String unreachableTopic = "";
  private boolean holdReceipts;
  private int transactions;
  private int topicsMade;
  private int openClients;

  private record Topic(
      String id, TopicSpec spec, List<List<LogRecord>> partitions, List<LogRecord> all) {}

  public MemoryLog() {
    this("cluster-" + MADE.incrementAndGet());
  }

  /** The name is the address, and no other open cluster may have it. */
  public MemoryLog(String name) {
    this.name = name;
    CLUSTERS.put(name, this);
  }

  static MemoryLog named(String name) {
    return requireNonNull(CLUSTERS.get(name), name);
  }

  /** A table's options, as a user sets them, for a log in this cluster. */
  public Map<String, String> options(String topic, String... more) {
    Map<String, String> options = new HashMap<>();
    options.put("log.system", "memory");
    options.put("memory.cluster", name);
    options.put("kafka.topic", topic);
    for (String pair : more) {
      options.put(pair.substring(0, pair.indexOf('=')), pair.substring(pair.indexOf('=') + 1));
    }
    return options;
  }

  public void hook(Consumer<Step> newHook) {
    hook = newHook;
  }

  /** Starts or ends an outage. */
  public void down(boolean down) {
    hook(
        step -> {
          if (down) {
            throw new LogUnavailableException("The log is down.", null);
          }
        });
  }

  public void maxRecordBytes(long bytes) {
    maxRecordBytes = bytes;
  }

  /** Refuses every transaction that writes to this topic, without naming it. */
  public void refuse(String topic) {
    refusedTopic = topic;
  }

  /** Makes every send to this topic time out. */
  public void cutOff(String topic) {
    unreachableTopic = topic;
  }

  public synchronized void delete(String topic) {
    topics.remove(topic);
  }

  private synchronized void checkReachable(String topic) {
    if (topic.equals(unreachableTopic) || !topics.containsKey(topic)) {
      throw new LogUnavailableException("Topic " + topic + " has no leader.", null);
    }
  }

  /** While set, records sent outside transactions are not acknowledged. */
  public synchronized void holdReceipts(boolean hold) {
    holdReceipts = hold;
    unacknowledged.forEach(Runnable::run);
    unacknowledged.clear();
  }

  public synchronized void forgetProgress() {
    progress.clear();
  }

  /** The committed records of every partition, in the order of their sending. */
  public synchronized List<LogRecord> records(String topic) {
    return topics.containsKey(topic) ? List.copyOf(topics.get(topic).all()) : List.of();
  }

  public synchronized int transactions() {
    return transactions;
  }

  /** Writers and senders that are open. */
  public synchronized int openClients() {
    return openClients;
  }

  @Override
  public TopicLimits prepare(TopicSpec spec) {
    hook.accept(Step.PREPARE);
    synchronized (this) {
      List<List<LogRecord>> partitions = new ArrayList<>();
      for (int i = 0; i < Math.max(1, spec.partitions()); i++) {
        partitions.add(new ArrayList<>());
      }
      Topic topic =
          topics.computeIfAbsent(
              spec.name(),
              absent -> new Topic(name + "/" + ++topicsMade, spec, partitions, new ArrayList<>()));
      return new TopicLimits(
          maxRecordBytes,
          "the limit",
          topic.spec().compact(),
          topic.id(),
          topic.partitions().size(),
          topic.all().isEmpty());
    }
  }

  public synchronized void addPartition(String topic) {
    topics.get(topic).partitions().add(new ArrayList<>());
  }

  private synchronized Set<String> replaced(Map<String, String> ids) {
    return ids.keySet().stream()
        .filter(
            topic -> !topics.containsKey(topic) || !topics.get(topic).id().equals(ids.get(topic)))
        .collect(Collectors.toSet());
  }

  private synchronized void append(LogRecord record) {
    Topic topic = topics.get(record.topic());
    int all = topic.partitions().size();
    int spread = record.partitions() > 0 ? Math.min(all, record.partitions()) : all;
    int partition = Math.floorMod(Arrays.hashCode(record.key()), spread);
    topic.partitions().get(partition).add(record);
    topic.all().add(record);
  }

  private synchronized void countClient(int change) {
    openClients += change;
  }

  @Override
  public LaneWriter openLane(LaneId lane) {
    hook.accept(Step.OPEN);
    synchronized (this) {
      countClient(1);
      int epoch = epochs.merge(lane, 1, Integer::sum);
      return new Writer(lane, epoch, Map.copyOf(progress.getOrDefault(lane, Map.of())));
    }
  }

  private final class Writer implements LaneWriter {
    private final LaneId lane;
    private final int epoch;
    private final Map<String, String> opening;
    private final List<LogRecord> pending = new ArrayList<>();

    Writer(LaneId lane, int epoch, Map<String, String> opening) {
      this.lane = lane;
      this.epoch = epoch;
      this.opening = opening;
    }

    @Override
    public Map<String, String> progress() {
      return opening;
    }

    @Override
    public Set<String> replaced(Map<String, String> ids) {
      return MemoryLog.this.replaced(ids);
    }

    @Override
    public void send(LogRecord record) {
      hook.accept(Step.SEND);
      checkReachable(record.topic());
      pending.add(record);
    }

    @Override
    public void commit(Map<String, String> entries) {
      hook.accept(Step.BEFORE_COMMIT);
      synchronized (MemoryLog.this) {
        if (epochs.get(lane) != epoch) {
          throw new LaneFencedException("Lane " + lane + " has a newer writer.", null);
        }
        if (pending.stream().anyMatch(record -> record.topic().equals(refusedTopic))) {
          throw new TarnException("The log refuses a record.");
        }
        pending.forEach(MemoryLog.this::append);
        pending.clear();
        progress.computeIfAbsent(lane, unused -> new HashMap<>()).putAll(entries);
        transactions++;
      }
      hook.accept(Step.AFTER_COMMIT);
    }

    @Override
    public void close() {
      countClient(-1);
    }
  }

  @Override
  public LogSender openSender() {
    countClient(1);
    return new LogSender() {
      @Override
      public Set<String> replaced(Map<String, String> ids) {
        return MemoryLog.this.replaced(ids);
      }

      @Override
      public void send(LogRecord record, Receipt receipt) {
        Runnable delivery = () -> deliver(record, receipt);
        synchronized (MemoryLog.this) {
          if (holdReceipts) {
            unacknowledged.add(delivery);
            return;
          }
        }
        delivery.run();
      }

      @Override
      public void close() {
        countClient(-1);
      }
    };
  }

  private void deliver(LogRecord record, LogSender.Receipt receipt) {
    TarnException failure = null;
    try {
      hook.accept(Step.SEND);
      checkReachable(record.topic());
      append(record);
    } catch (TarnException e) {
      failure = e;
    }
    receipt.done(failure);
  }

  @Override
  public synchronized Map<Integer, Long> ends(String topic) {
    Map<Integer, Long> ends = new HashMap<>();
    for (List<LogRecord> partition : partitions(topic)) {
      ends.put(ends.size(), (long) partition.size());
    }
    return ends;
  }

  private List<List<LogRecord>> partitions(String topic) {
    return topics.containsKey(topic) ? topics.get(topic).partitions() : List.of();
  }

  /** The cursor never waits. */
  @Override
  public LogCursor read(String topic, Map<Integer, Long> from) {
    Map<Integer, Long> next = new HashMap<>(from);
    return new LogCursor() {
      @Override
      public List<LogRecord> poll(Duration timeout) {
        List<LogRecord> records = new ArrayList<>();
        synchronized (MemoryLog.this) {
          for (int p = 0; p < partitions(topic).size(); p++) {
            List<LogRecord> partition = partitions(topic).get(p);
            records.addAll(
                partition.subList(next.getOrDefault(p, 0L).intValue(), partition.size()));
            next.put(p, (long) partition.size());
          }
        }
        return records;
      }

      @Override
      public void close() {}
    };
  }

  @Override
  public void close() {
    CLUSTERS.remove(name);
  }
}
