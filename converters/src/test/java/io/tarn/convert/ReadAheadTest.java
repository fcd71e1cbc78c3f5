package io.tarn.convert;

import static org.assertj.core.api.Assertions.assertThat;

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
  void givesEachRecordOnceAndInOrderWhateverItHolds(int count) {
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
    assertThat(RecordConverter.readAhead(records)).containsExactlyElementsOf(records);
  }
}
