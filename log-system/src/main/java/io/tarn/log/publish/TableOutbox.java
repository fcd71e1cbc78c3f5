package io.tarn.log.publish;

import static java.util.Objects.requireNonNull;

import io.tarn.log.LogClient;
import io.tarn.log.LogRecord;
import io.tarn.log.TopicLimits;
import io.tarn.log.format.ChangeEncoder;
import io.tarn.log.format.Headers;
import io.tarn.log.format.RowChange;
import io.tarn.log.settings.Consistency;
import io.tarn.log.settings.Endpoint;
import io.tarn.log.settings.LogOptions;
import io.tarn.log.settings.LogSettings;
import io.tarn.log.source.SnapshotChanges;
import io.tarn.store.TableStore;
import io.tarn.store.environment.Clock;
import io.tarn.store.schema.TableSchema;
import io.tarn.store.snapshot.Snapshot;
import io.tarn.store.storage.MissingFileException;
import io.tarn.store.storage.StorageException;
import io.tarn.table.TableName;
import io.tarn.table.TarnException;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One table's unpublished changes as records, for its lane's thread. What it has handed out counts
 * as published only after {@link #published}. Its own failures delay this table and no other.
 */
final class TableOutbox implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TableOutbox.class);
  private static final long BUSY_MILLIS = 60_000;
  private static final long PIN_MILLIS = 5_000;

  /** Paimon can be set to delete pins by age, so even an idle table's is rewritten. */
  private static final long TOUCH_MILLIS = 30_000;

  private final TableStore store;
  private final Enrolment enrolment;
  private final BiFunction<TableName, LogSettings, Endpoint> endpoints;
  private final Pace pace;
  private final Clock clock;

  private Progress published;
  private long snapshot;
  private long changes;
  private @Nullable Cursor cursor;
  private @Nullable TableSchema newest;
  private @Nullable Endpoint endpoint;
  private @Nullable ChangeEncoder encoder;

  private Status written;
  private boolean retired;
  private long pausedUntil = Long.MIN_VALUE;
  private long pollAt = Long.MIN_VALUE;
  private long busyUntil;
  private long statusAt = Long.MIN_VALUE;
  private long pinAt = Long.MIN_VALUE;
  private long touchAt = Long.MIN_VALUE;
  private long pinned;
  private long expiredBelow;

  /** An open snapshot. {@code read} trails {@link #changes} while published ones are skipped. */
  private static final class Cursor {
    final SnapshotChanges source;
    final ChangeEncoder encoder;
    final Map<String, String> headers;
    long read;
    boolean advanced;

    Cursor(SnapshotChanges source, ChangeEncoder encoder) {
      this.source = source;
      this.encoder = encoder;
      headers = encoder.headers(Map.of(Headers.SNAPSHOT, String.valueOf(source.snapshot().id())));
    }
  }

  TableOutbox(
      TableStore store,
      Enrolment enrolment,
      BiFunction<TableName, LogSettings, Endpoint> endpoints,
      Pace pace) {
    this.store = store;
    this.enrolment = enrolment;
    this.endpoints = endpoints;
    this.pace = pace;
    clock = store.environment().clock();
    written = Status.read(store, enrolment).orElse(new Status(enrolment.firstSnapshot(), "", 0));
    published = new Progress(Math.max(enrolment.firstSnapshot(), written.nextSnapshot()), 0);
    snapshot = published.snapshot();
    busyUntil = clock.ticks() + BUSY_MILLIS;
  }

  String id() {
    return enrolment.id();
  }

  /** Whether the table has been dropped or released. */
  boolean isRetired() {
    return retired;
  }

  boolean isOpen() {
    return cursor != null;
  }

  /** Whether it has yet to get past its place in a snapshot, so that closing would gain nothing. */
  boolean isSeeking() {
    return cursor != null && !cursor.advanced;
  }

  /** Where the table's log is, or null while the table waits after a failure. */
  @Nullable Endpoint endpoint() {
    if (endpoint == null && isRunning()) {
      guarded(this::refresh);
    }
    return isRunning() ? endpoint : null;
  }

  private boolean isRunning() {
    return !retired && clock.ticks() >= pausedUntil;
  }

  void nudge() {
    pollAt = Long.MIN_VALUE;
  }

  /** Whether a snapshot waits. It asks the storage only as often as the pace allows. */
  boolean isDue() {
    long now = clock.ticks();
    if (!isRunning() || (cursor == null && now < pollAt)) {
      return false;
    }
    if (cursor != null || guarded(() -> store.snapshots().exists(snapshot) && refresh())) {
      return true;
    }
    // A busy table is checked on every round of the lane.
    pollAt = now + (now < busyUntil ? pace.pollMillis() / 2 : pace.slowPollMillis());
    return false;
  }

  /** Reads the table's options again, and says whether it is still the table that was enrolled. */
  private boolean refresh() {
    TableSchema schema = store.schemas().latest().orElse(null);
    if (schema == null || !isEnrolled()) {
      retired = true;
      return false;
    }
    Optional<Consistency> consistency = LogOptions.consistency(schema.options());
    if (consistency.isEmpty()) {
      LOG.info("The log of {} was turned off, and ends before snapshot {}", store.name(), snapshot);
      Enrolment.release(store);
      retired = true;
      return false;
    }
    if (consistency.get() != Consistency.TRANSACTIONAL) {
      throw Enrolment.unfinished(store.name());
    }
    Endpoint now = endpoints.apply(store.name(), LogSettings.of(schema.options()));
    if (!now.equals(endpoint)) {
      encoder = null;
    }
    newest = schema;
    endpoint = now;
    return true;
  }

  private boolean isEnrolled() {
    return enrolment.holds(store);
  }

  /**
   * Goes back to what is known to be published, after a new writer has read the lane's progress.
   */
  void resume(Map<String, String> laneProgress) {
    close();
    // The last writer may have failed because the topic is gone.
    encoder = null;
    String text = laneProgress.get(id());
    if (text != null) {
      Progress logged = Progress.parse(text, "The log's progress for " + store.name());
      published = logged.compareTo(published) > 0 ? logged : published;
    }
    snapshot = published.snapshot();
    changes = published.changes();
    nudge();
    if (snapshot < expiredBelow) {
      fail(
          new TarnException(
              ("Snapshot %d of %s expired before it was published, since its pin was removed or"
                      + " ignored. Start the log again with: tarn publish --release")
                  .formatted(snapshot, store.name())));
    }
    expiredBelow = 0;
  }

  /** The next record, or null if there is none, the deadline has passed or the table has failed. */
  @Nullable LogRecord next(LogClient client, long deadline) {
    try {
      while (clock.ticks() < deadline && (cursor != null || open(client))) {
        Cursor open = requireNonNull(cursor);
        RowChange change = open.source.next();
        if (change == null) {
          close();
          snapshot++;
          changes = 0;
        } else if (++open.read > changes) {
          LogRecord record =
              open.encoder.encode(change, open.source.snapshot().timeMillis(), open.headers);
          changes++;
          open.advanced = true;
          return record;
        }
      }
    } catch (MissingFileException e) {
      guarded(() -> doubtOrRethrow(e));
    } catch (RuntimeException e) {
      fail(e);
    }
    return null;
  }

  /** Files go with their snapshot, which a successor may have published during a pause. */
  private boolean doubtOrRethrow(MissingFileException missing) {
    close();
    if (store.snapshots().exists(snapshot)) {
      throw missing;
    }
    expiredBelow = snapshot + 1;
    return true;
  }

  private boolean open(LogClient client) {
    Snapshot next = store.snapshots().find(snapshot).orElse(null);
    TableSchema options = requireNonNull(newest);
    // A snapshot of a later schema may go to another topic, which the next round finds out.
    if (next == null || next.schemaId() > options.id()) {
      return false;
    }
    TableSchema schema = store.schemas().get(next.schemaId()).withOptions(options.options());
    if (encoder == null || !encoder.schema().equals(schema)) {
      TopicLimits limits = client.prepare(LogSettings.of(schema.options()).topic());
      encoder = new ChangeEncoder(store.name(), schema, requireNonNull(endpoint), limits);
    }
    boolean whole = enrolment.wholeFirst() && snapshot == enrolment.firstSnapshot();
    cursor =
        new Cursor(
            whole ? SnapshotChanges.everyRow(store, next) : SnapshotChanges.of(store, next),
            encoder);
    busyUntil = clock.ticks() + BUSY_MILLIS;
    return true;
  }

  boolean hasAdvanced() {
    return !published.equals(new Progress(snapshot, changes));
  }

  String progressText() {
    return new Progress(snapshot, changes).toText(store.name());
  }

  /** Says that all records handed out are committed. */
  void published() {
    published = new Progress(snapshot, changes);
  }

  /** Pauses the table: briefly if the failure may pass, and otherwise telling every worker why. */
  void fail(RuntimeException failure) {
    close();
    // The topic's limits are read again, since raising them is the usual cure.
    encoder = null;
    nudge();
    if (failure instanceof StorageException || Thread.currentThread().isInterrupted()) {
      LOG.warn("The log of {} is delayed. {}", store.name(), failure.getMessage());
      pausedUntil = clock.ticks() + pace.leaseMillis() / 4;
      return;
    }
    pausedUntil = clock.ticks() + pace.parkMillis();
    try {
      retired = !isEnrolled();
      if (!retired) {
        LOG.error("The log of {} has stopped", store.name(), failure);
        String why = failure instanceof TarnException ? failure.getMessage() : null;
        write(
            new Status(
                published.snapshot(), why != null ? why : failure.toString(), clock.millis()));
      }
    } catch (TarnException e) {
      LOG.warn("Cannot record why the log of {} has stopped: {}", store.name(), failure, e);
    }
  }

  /** Brings the status and the pin up to date, if that is due or {@code now} is set. */
  void maintain(boolean now) {
    long ticks = clock.ticks();
    long next = published.snapshot();
    boolean touch = ticks >= touchAt;
    boolean pin = touch || (next != pinned && (now || ticks >= pinAt));
    // A successor starts from the status, so the pin never passes it.
    boolean status = next > written.nextSnapshot() && (pin || now || ticks >= statusAt);
    if (retired || !(status || pin)) {
      return;
    }
    statusAt = ticks + pace.slowPollMillis();
    pinAt = pin ? ticks + PIN_MILLIS : pinAt;
    touchAt = pin ? ticks + TOUCH_MILLIS : touchAt;
    guarded(() -> record(status, pin, touch));
  }

  private boolean record(boolean status, boolean pin, boolean checkExpiry) {
    long next = published.snapshot();
    retired = !isEnrolled();
    if (retired) {
      return false;
    }
    if (status) {
      write(isRunning() ? new Status(next, "", 0) : withFailure(next));
    }
    if (pin) {
      Enrolment.pin(store, next);
      pinned = next;
    }
    if (checkExpiry) {
      long earliest = store.snapshots().earliestId().orElse(0);
      expiredBelow = earliest > next ? earliest : 0;
    }
    return true;
  }

  /**
   * Whether snapshots seem to have expired unpublished. A successor may have published them while
   * this publisher was paused, so only progress that is read from the log afterwards can tell.
   */
  boolean doubtsProgress() {
    return expiredBelow > 0;
  }

  private Status withFailure(long next) {
    return new Status(next, written.failure(), written.failedMillis());
  }

  private void write(Status status) {
    status.write(store, enrolment);
    written = status;
  }

  private boolean guarded(BooleanSupplier work) {
    try {
      return work.getAsBoolean();
    } catch (RuntimeException e) {
      fail(e);
      return false;
    }
  }

  /** Lets go of the open snapshot. The outbox can go on, by reading up to its place again. */
  @Override
  public void close() {
    Cursor open = cursor;
    cursor = null;
    if (open != null) {
      try {
        open.source.close();
      } catch (StorageException e) {
        LOG.debug("A file of {} did not close", store.name(), e);
      }
    }
  }
}
