package io.tarn.log;

import java.util.Map;
import java.util.Set;

/** What the writers of a log have in common. */
public interface LogConnection extends AutoCloseable {
  /**
   * The topics that may have been deleted or made again. It is asked often, so it must be cheap.
   *
   * @param ids each topic's {@link TopicLimits#id}, by name
   */
  default Set<String> replaced(Map<String, String> ids) {
    return Set.of();
  }

  @Override
  void close();
}
