package io.afterword.core.internal.jdbc;

import java.util.ArrayList;
import java.util.List;

/**
 * The few commits that stand for all that an engine has made. A backup that lacks one commit lacks
 * every later one, so a commit is forgotten once it has been found together with a later one.
 */
public final class LatestCommits {
  private final List<Entry> entries = new ArrayList<>();

  /**
   * A question for the database.
   *
   * @param sql true if it has all the commits
   * @param found to be run if it has
   */
  public record Proof(String sql, Runnable found) {
    public static final Proof NONE = new Proof("TRUE", () -> {});
  }

  private record Entry(Commit commit, long ended) {
    boolean precedes(Entry other) {
      return commit.kind() == other.commit.kind() && other.commit.began() - ended > 0;
    }
  }

  public synchronized void add(Commit commit) {
    entries.add(new Entry(commit, System.nanoTime()));
  }

  public synchronized Proof proof() {
    List<Entry> asked = List.copyOf(entries);
    if (asked.isEmpty()) {
      return Proof.NONE;
    }
    return new Proof(
        "(" + SqlText.allOf(asked, each -> each.commit.proof()) + ")", () -> found(asked));
  }

  private synchronized void found(List<Entry> asked) {
    entries.removeAll(
        asked.stream().filter(entry -> asked.stream().anyMatch(entry::precedes)).toList());
  }
}
