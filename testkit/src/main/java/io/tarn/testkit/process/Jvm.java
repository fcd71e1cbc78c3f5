package io.tarn.testkit.process;

import io.tarn.testkit.Folders;
import io.tarn.testkit.Project;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The flags of a child JVM. */
public record Jvm(List<String> flags) {
  /** Starts soon, at the price of peak speed. */
  public static final Jvm QUICK_START =
      new Jvm(List.of("-Xms128m", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));

  /** The JVM's own compilers and collector, for measurements. */
  public static final Jvm FULL_SPEED = new Jvm(List.of("-Xmx1g"));

  public Jvm {
    flags = List.copyOf(flags);
  }

  public Jvm with(String... moreFlags) {
    return new Jvm(Stream.concat(flags.stream(), Stream.of(moreFlags)).toList());
  }

  /** A command that runs on nothing but {@code jars}, and keeps its files in {@code folder}. */
  public ProcessBuilder command(Jars jars, Path folder, String mainClass, String... arguments) {
    List<String> words = new ArrayList<>();
    words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    words.add("-XX:+ExitOnOutOfMemoryError");
    words.add("-Djava.io.tmpdir=" + Folders.create(folder.resolve("tmp")).toAbsolutePath());
    // A zone with an odd offset exposes code that depends on the machine's.
    words.add("-Duser.timezone=Asia/Kathmandu");
    Path runtimes = Project.root().resolve("testkit/runtimes");
    words.add(
        jars == Jars.KAFKA_3 || jars == Jars.KAFKA_3_7
            ? "-Dlog4j.configuration=" + runtimes.resolve("log4j.properties").toUri()
            : "-Dlog4j2.configurationFile=" + runtimes.resolve("log4j2.properties").toUri());
    // No test may ask a cloud's metadata service for credentials.
    words.add("-Daws.disableEc2Metadata=true");
    words.addAll(flags);
    words.addAll(List.of("-cp", jars.folder() + "/*", mainClass));
    words.addAll(List.of(arguments));
    return new ProcessBuilder(words).directory(folder.toFile());
  }
}
