package io.tarn.it;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** A managed cluster's rules. Topics whose names have "strict" meet stricter ones. */
public final class ManagedTopicPolicy implements CreateTopicPolicy {
  /** Packs this class as an agent, which is how a JVM's class path gains a jar by a flag. */
  static String jvmFlag(Path jar) throws IOException {
    String name = ManagedTopicPolicy.class.getName();
    String file = name.replace('.', '/') + ".class";
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
    manifest.getMainAttributes().putValue("Premain-Class", name);
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest);
        InputStream code = ManagedTopicPolicy.class.getResourceAsStream("/" + file)) {
      out.putNextEntry(new JarEntry(file));
      code.transferTo(out);
    }
    return "-javaagent:" + jar;
  }

  public static void premain(String arguments) {}

  @Override
  public void validate(RequestMetadata request) {
    if (request.topic().startsWith("__")) {
      return;
    }
    Map<String, String> config = request.configs();
    if (Long.parseLong(config.getOrDefault("segment.bytes", "1073741824")) < 50 << 20) {
      throw new PolicyViolationException("segment.bytes must be at least 52428800");
    }
    if (request.topic().contains("strict")
        && config.keySet().stream().anyMatch(key -> !key.equals("cleanup.policy"))) {
      throw new PolicyViolationException("Only cleanup.policy may be set");
    }
  }

  @Override
  public void configure(Map<String, ?> settings) {}

  @Override
  public void close() {}
}
