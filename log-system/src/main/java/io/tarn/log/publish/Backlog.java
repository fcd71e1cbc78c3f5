package io.tarn.log.publish;

import io.tarn.store.TableStore;
import io.tarn.store.snapshot.TableState;
import java.util.Optional;

/**
 * How far a table's transactional log trails it, as its publisher last wrote down.
 *
 * @param millis how long the oldest unpublished snapshot has waited
 * @param failure why publishing has stopped, or empty
 */
public record Backlog(long snapshots, long millis, String failure) {
  /** Empty for a table without a transactional log. */
  public static Optional<Backlog> read(TableStore store, TableState head) {
    return Enrolment.read(store)
        .map(enrolment -> Status.readOrStart(store, enrolment))
        .map(
            status ->
                new Backlog(
                    Math.max(0, head.snapshotId() + 1 - status.nextSnapshot()),
                    store
                        .snapshots()
                        .find(status.nextSnapshot())
                        .map(next -> store.environment().clock().millis() - next.timeMillis())
                        .orElse(0L),
                    status.failure()));
  }
}
