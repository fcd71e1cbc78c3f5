package io.tarn.connect.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LongNumbersTest {
  @ParameterizedTest
  @CsvSource({
    "9223372036854775807, false",
    "-1798200000000000000, false",
    "123456789012.345, false",
    "1e300, false",
    "9223372036854775808, true",
    "-18446744073709551615, true",
    "9007199254740.993, true",
    "0.1234567890123456789, true",
    "1e400, true"
  })
  void aNumberThatTheConverterChangesIsFoundAtAnyPlace(String number, boolean changed) {
    try (JsonConverter converter = new JsonConverter()) {
      converter.configure(Map.of("schemas.enable", "false"), false);
      for (int place = 0; place < 40; place++) {
        byte[] json =
            "{\"a\":\"%s\",\"b\":12,\"after\":{\"n\":[%s]}}"
                .formatted("x7".repeat(place).substring(place), number)
                .getBytes(UTF_8);
        assertThat(LongNumbers.mayBeIn(json, converter.toConnectData("t", json).value()))
            .as("after %d letters", place)
            .isEqualTo(changed);
      }
    }
  }
}
