package io.tarn.log.read;

import io.tarn.log.format.Headers;
import io.tarn.store.snapshot.Ledger;
import java.util.HashMap;
import java.util.Map;

/** Where an eventual change was in its input. */
public record Place(long epoch, String input, long offset, int place) {
  /** How far one state of a table has taken its inputs. */
  public static final class Frontier {
    private final long epoch;
    private final Map<String, Long> nextOffsets = new HashMap<>();

    public Frontier(Ledger ledger) {
      epoch = ledger.epoch();
      for (var inputs : ledger.inputs().values()) {
        inputs.forEach(
            (input, position) ->
                nextOffsets.merge(
                    input.topic() + "/" + input.partition(), position.nextOffset(), Math::max));
      }
    }

    boolean holds(Place change) {
      return change.epoch != epoch
          ? change.epoch < epoch
          : change.isRow() || change.offset < nextOffsets.getOrDefault(change.input, 0L);
    }

    /** Whether a record with these headers is of an event that the table has yet to commit. */
    public boolean awaits(Map<String, String> headers) {
      if (!headers.containsKey(Headers.INPUT)) {
        return false;
      }
      Place change = of(headers);
      return change.epoch == epoch && !holds(change);
    }
  }

  static Place of(Map<String, String> headers) {
    String input = headers.getOrDefault(Headers.INPUT, "");
    int slash = input.lastIndexOf('/');
    return new Place(
        Long.parseLong(headers.getOrDefault(Headers.EPOCH, "0")),
        input.substring(0, Math.max(0, slash)).intern(),
        Long.parseLong(input.substring(slash + 1)),
        Integer.parseInt(headers.getOrDefault(Headers.PLACE, "0")));
  }

  private boolean isRow() {
    return place == Headers.ROW_PLACE;
  }

  /** Whether a key that has seen this has no use for the other. */
  boolean covers(Place other) {
    if (epoch != other.epoch) {
      return epoch > other.epoch;
    }
    if (isRow() || other.isRow()) {
      return other.isRow();
    }
    return input.equals(other.input)
        && (offset != other.offset ? offset > other.offset : place >= other.place);
  }
}
