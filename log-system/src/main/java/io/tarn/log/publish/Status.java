package io.tarn.log.publish;

import io.tarn.store.TableStore;
import java.util.Optional;

/**
 * What a table's publisher last told other workers. It trails the progress in the log.
 *
 * @param progress up to the start of the first snapshot that is not wholly published
 * @param failure why publishing has stopped, or empty
 * @param failedMillis when it last failed, which tells a new failure from one already seen
 */
record Status(Progress progress, String failure, long failedMillis) {
  Status {
    progress = progress.withChanges(0);
  }

  /** Empty too if the file is left from an earlier enrolment, whose progress counts for nothing. */
  static Optional<Status> read(TableStore store, Enrolment enrolment) {
    return StateFiles.read(store.storage(), path(store), "nextSnapshot")
        .filter(json -> json.path("enrolment").asText().equals(enrolment.id()))
        .map(
            json ->
                new Status(
                    Progress.read(json, json.path("nextSnapshot").asLong(), enrolment),
                    json.path("failure").asText(""),
                    json.path("failedMillis").asLong()));
  }

  static Status readOrStart(TableStore store, Enrolment enrolment) {
    return read(store, enrolment).orElse(new Status(Progress.start(enrolment), "", 0));
  }

  long nextSnapshot() {
    return progress.snapshot();
  }

  void write(TableStore store, Enrolment enrolment) {
    store
        .storage()
        .replace(
            path(store),
            StateFiles.bytes(
                progress
                    .write(StateFiles.document())
                    .put("enrolment", enrolment.id())
                    .put("nextSnapshot", nextSnapshot())
                    .put("failure", failure)
                    .put("failedMillis", failedMillis)));
  }

  static String path(TableStore store) {
    return store.paths().own("log/status");
  }
}
