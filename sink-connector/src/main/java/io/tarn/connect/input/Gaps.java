package io.tarn.connect.input;

/**
 * The offsets that one partition's consumer has passed over since they were last checked.
 * Transactions, compaction and filters leave gaps, and so does retention.
 */
final class Gaps {
  static final long NONE = Long.MAX_VALUE;

  private long resumeAt = PartitionProgress.UNKNOWN;
  private long floor = PartitionProgress.UNKNOWN;
  private long wantedAgain = NONE;
  private long readBeforeReplay = PartitionProgress.UNKNOWN;
  private long first = NONE;
  private long firstWide = NONE;

  /** Says where reading should begin, if that is known. Nothing below either offset is missed. */
  void startAt(long offset, long logStart) {
    resumeAt = offset;
    floor = logStart;
  }

  /** After a rollback, every offset from this one on counts, wherever reading began. */
  void wantAgain(long offset, long readUpTo) {
    wantedAgain = Math.min(wantedAgain, offset);
    readBeforeReplay = Math.max(readBeforeReplay, readUpTo);
  }

  /** Whether everything below {@code logStart} was read once, so that only a replay misses it. */
  boolean onlyOfReplay(long logStart) {
    return wantedAgain != NONE && logStart <= Math.max(resumeAt, readBeforeReplay);
  }

  void note(long expected, long found) {
    long wanted = Math.max(expected, resumeAt);
    long from = Math.min(Math.max(wanted, floor), Math.max(expected, wantedAgain));
    if (found > from && wanted != PartitionProgress.UNKNOWN) {
      first = Math.min(first, from);
      if (found > from + 1) {
        firstWide = Math.min(firstWide, from);
      }
    }
  }

  /** Where the first gap starts, or {@link #NONE}. */
  long first() {
    return first;
  }

  /** Whether retention, which has reached {@code logStart}, may have made one of the gaps. */
  boolean reachBelow(long logStart, InputTopic topic) {
    return topic.transactional() ? firstWide < logStart - 1 : first < logStart;
  }

  void clear() {
    first = NONE;
    firstWide = NONE;
  }
}
