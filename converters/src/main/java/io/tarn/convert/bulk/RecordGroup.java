package io.tarn.convert.bulk;

import io.tarn.convert.json.JsonGroup;
import io.tarn.convert.registry.Frame;
import io.tarn.convert.source.Headers;
import io.tarn.store.write.ChangeKind;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * Neighbouring records of a batch, scanned against one form. Each has a lane, but for a tombstone
 * that only repeats the delete before it, which goes with that one's. For one thread.
 */
final class RecordGroup {
  final JsonGroup json = new JsonGroup();

  /** By lane: whether its record must go the general way. */
  final boolean[] declined = new boolean[JsonGroup.MAX_LANES];

  /** By lane: its record's place in the batch. One more ends the group. */
  private final int[] places = new int[JsonGroup.MAX_LANES + 1];

  private final @Nullable ChangeKind[] kinds = new ChangeKind[JsonGroup.MAX_LANES];
  private final long maxBytes;
  private List<SinkRecord> batch = List.of();
  private @Nullable Form form;

  RecordGroup(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  /** The lane of the record at {@code from}, or -1. Unless the group has it, it is filled anew. */
  @SuppressWarnings("ReferenceEquality") // Anything else only costs a scan.
  int laneOf(List<SinkRecord> records, int from, int to, Form wanted) {
    if (records != batch || wanted != form || from < places[0] || from >= end() || end() > to) {
      batch = records;
      form = wanted;
      fill(from, to, wanted);
    }
    return Math.max(-1, Arrays.binarySearch(places, 0, json.size(), from));
  }

  int end() {
    return places[json.size()];
  }

  int placeOf(int lane) {
    return places[lane];
  }

  /** Null only for some lanes that are declined. */
  @Nullable ChangeKind kind(int lane) {
    return kinds[lane];
  }

  /** Lets go of the batch. */
  void release() {
    batch = List.of();
  }

  private void fill(int from, int to, Form by) {
    json.clear();
    collect(from, to, by);
    if (json.size() > 0) {
      json.scan(by.envelope, by.row, by.width, by.key);
      classify(by);
    }
  }

  private void collect(int from, int to, Form by) {
    int place = from;
    for (byte[] lastKey = Form.NO_KEY; place != to; place++) {
      SinkRecord record = batch.get(place);
      byte[] key = rawKey(record);
      if (key == null || !by.topic.equals(record.topic())) {
        break;
      }
      if (record.value() == null && lastKey != Form.NO_KEY && Arrays.equals(key, lastKey)) {
        lastKey = Form.NO_KEY;
      } else if (add(record, key, by)) {
        places[json.size() - 1] = place;
        lastKey = key;
      } else {
        break;
      }
    }
    places[json.size()] = place;
  }

  private static byte @Nullable [] rawKey(SinkRecord record) {
    Object key = record.key();
    return key == null ? Form.NO_KEY : key instanceof byte[] raw && raw.length > 0 ? raw : null;
  }

  private boolean add(SinkRecord record, byte[] key, Form by) {
    return record.value() instanceof byte[] value
        && Math.max(value.length, key.length) <= maxBytes
        && !Frame.mayBeIn(record.headers())
        && json.add(value, by.envelope, key, by.key);
  }

  private void classify(Form by) {
    for (int lane = 0; lane != json.size(); lane++) {
      ChangeKind kind = json.fits(lane) ? by.kindOf(json.letter(lane)) : null;
      kinds[lane] = kind;
      if (kind == ChangeKind.DELETE) {
        declined[lane] =
            json.hasNewRow(lane) || Headers.value(batch.get(places[lane]), Headers.NEW_KEY) != null;
      } else {
        declined[lane] =
            kind == null || !json.hasNewRow(lane) || places[lane + 1] != places[lane] + 1;
      }
    }
  }
}
