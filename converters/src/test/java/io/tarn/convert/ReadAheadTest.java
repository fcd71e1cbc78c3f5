package io.tarn.convert;

import static org.assertj.core.api.Assertions.assertThatNoException;

import io.tarn.convert.message.Lookahead;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReadAheadTest {
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 15, 16, 17, 32, 100})
  void readsAheadWhateverTheRecordsHold(int count) {
    Map<Integer, Integer> refusesNames = new TreeMap<>(Map.of(1, 2));
    List<Object> contents =
        Arrays.asList(
            null,
            new byte[0],
            refusesNames,
            new HashMap<>(Map.of("source", refusesNames, "after", "text", "op", 1)),
            new HashMap<>(Map.of("source", new HashMap<>(Map.of("table", "t")))));
    List<SinkRecord> records =
        IntStream.range(0, count)
            .mapToObj(
                i ->
                    new SinkRecord("t", 0, null, contents.get(i % 4), null, contents.get(i % 5), i))
            .toList();
    Lookahead lookahead = new Lookahead();
    assertThatNoException()
        .isThrownBy(() -> IntStream.range(0, count).forEach(i -> lookahead.reach(records, i)));
  }
}
