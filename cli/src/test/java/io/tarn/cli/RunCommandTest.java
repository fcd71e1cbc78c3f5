package io.tarn.cli;

import static io.tarn.cli.Invocation.tarn;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cli.run.ConnectorFile;
import io.tarn.connect.settings.SettingsCheck;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code run} does before it meets a broker. The integration tests cover the rest. */
class RunCommandTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void readsBothShapesWithOrWithoutAByteOrderMark(String encoding) throws IOException {
    String settings = "\"tasks.max\":2,\r\n\t\"a\\u002eb\" : \"é\", \"on\":true, \"unset\":null";
    for (String mark : List.of("", Character.toString(0xfeff))) {
      for (String shape :
          List.of(
              "{%s, \"name\":\"n\"}",
              "{\"config\":{%s}, \"name\":\"n\"}",
              "{\"name\":\"n\", \"config\":{\"name\":\"n\", %s}, \"tasks\":[], \"type\":\"sink\"}")) {
        Path file = folder.resolve("connector.json");
        Files.writeString(file, mark + shape.formatted(settings), Charset.forName(encoding));
        assertThat(ConnectorFile.read(file).settings())
            .isEqualTo(Map.of("name", "n", "tasks.max", "2", "a.b", "é", "on", "true"));
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                                             | no JSON object
          [1]                                            | no JSON object
          {"password": hunter2}                          | not JSON at line 1
          {"name":"n"} hunter2                           | not JSON at line 1
          {"name":"n","name":"hunter2"}                  | a key is repeated
          {"topics":"t"}                                 | no "name"
          {"name":"n","topics":["hunter2"]}              | topics is a list
          {"name":"n","config":{"name":"m"}}             | two names
          {"name":"n","config":{},"topics":"hunter2"}    | topics is outside
          {"name":"n","connector.class":"a.OtherSink"}   | connector.class
          """)
  void refusesABadFileWithoutQuotingItsValues(String json, String reason) throws IOException {
    Path file = Files.writeString(folder.resolve("connector.json"), json);
    assertThat(tarn("run", file).failure(1))
        .contains(file.toString(), reason)
        .doesNotContain("hunter2");
  }

  @Test
  void refusesAMissingOrHugeFile() throws IOException {
    Path file = folder.resolve("connector.json");
    assertThat(tarn("run", file).failure(1)).contains("no such file");
    Files.writeString(file, " ".repeat(2 << 20));
    assertThat(tarn("run", file).failure(1)).contains("1 MiB");
  }

  @Test
  void resolvesARelativeWarehouseButNoNearMiss() throws IOException {
    Map<String, String> settings =
        new ConnectorFile("n", Map.of("tarn.warehouse", "data/lake")).inWorkingFolder().settings();
    assertThat(settings)
        .containsEntry("tarn.warehouse", Path.of("data/lake").toAbsolutePath().toString());
    assertThat(SettingsCheck.problems(settings)).isEmpty();
    Path file =
        Files.writeString(
            folder.resolve("connector.json"),
            "{\"name\":\"n\",\"tarn.warehouse\":\"s3//lake/wh\"}");
    assertThat(tarn("run", file).failure(1)).contains("Write s3://lake/wh");
  }
}
