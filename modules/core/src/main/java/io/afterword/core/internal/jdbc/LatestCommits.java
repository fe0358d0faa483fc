package io.afterword.core.internal.jdbc;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * The few commits that stand for all that an engine has made. A backup that lacks one commit lacks
 * every later one, so a commit is forgotten once it has been found together with a later one.
 */
public final class LatestCommits {
  /**
   * Commits that queued together cannot be put in order by their times. But only a few are under
   * way at once, so the last of them is among this many that ended last.
   */
  private static final int UNORDERED = 4;

  private final List<Entry> entries = new ArrayList<>();

  /**
   * A question for the database.
   *
   * @param sql true only if it has all the commits
   * @param found to be run if it has
   */
  public record Proof(String sql, Runnable found) {
    public static final Proof NONE = new Proof("TRUE", () -> {});
  }

  private static final class Entry {
    final Commit commit;
    final long ended = System.nanoTime();
    String sql;

    Entry(Commit commit) {
      this.commit = commit;
      this.sql = commit.trace();
    }

    boolean precedes(Entry other) {
      return other.commit.began() - ended > 0;
    }
  }

  public synchronized void add(Commit commit) {
    entries.add(new Entry(commit));
  }

  /** It may be false though the database has them all. */
  public synchronized Proof proof() {
    List<Entry> asked = List.copyOf(entries);
    if (asked.isEmpty()) {
      return Proof.NONE;
    }
    return new Proof("(" + SqlText.allOf(asked, each -> each.sql) + ")", () -> found(asked));
  }

  /**
   * The same with each commit's whole proof, for when the answer was no. They keep it from then on.
   */
  public synchronized Proof wholeProof() {
    entries.forEach(entry -> entry.sql = entry.commit.proof());
    return proof();
  }

  private synchronized void found(List<Entry> asked) {
    Map<Commit.Kind, List<Entry>> kept = new EnumMap<>(Commit.Kind.class);
    for (int i = asked.size() - 1; i >= 0; i--) {
      Entry entry = asked.get(i);
      List<Entry> later = kept.computeIfAbsent(entry.commit.kind(), kind -> new ArrayList<>());
      if (later.size() < UNORDERED && later.stream().noneMatch(entry::precedes)) {
        later.add(entry);
      } else {
        entries.remove(entry);
      }
    }
  }
}
