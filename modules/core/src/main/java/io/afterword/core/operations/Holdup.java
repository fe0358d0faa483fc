package io.afterword.core.operations;

import java.time.Instant;

/**
 * Something that keeps work from being done.
 *
 * @param cause the latest, such as {@code HTTP 401 from https://maps.example.com}
 * @param since when an engine first met it
 */
public record Holdup(Kind kind, String cause, Instant since) {

  /** What is held up. A problem makes the engine unhealthy; any other is a warning. */
  public enum Kind {
    THREAD_DIED(true, "a background thread has died, so the process must be restarted"),
    DATABASE(true, "the database cannot be written"),
    CLUSTER(true, "the node is not a working member of its cluster"),
    ENGINE(true, "changes cannot be taken in or handed out"),
    PAUSED(false, "no call is made"),
    BREAKER_OPEN(false, "its service is unavailable, and its breaker is open"),
    HUNG_CALLS(false, "calls that timed out have not returned, and keep their threads"),
    STARVED(false, "other triggers have taken what it needs"),
    UNAVAILABLE(false, "changes wait for a service that is unavailable to them"),
    FAILING(false, "changes wait for a retry"),
    BLOCKED(false, "changes wait for their rows"),
    WRITE_BACK(false, "a write-back does not commit"),
    SUSPECTS(false, "changes are called apart, since one of them may kill the JVM"),
    DEAD_LETTERS(false, "dead letters wait to be retried or discarded"),
    ALERT(false, "an alert about its dead letters cannot be delivered"),
    UPKEEP(false, "background work keeps failing"),
    NO_ENGINE(false, "no engine is running it");

    private final boolean problem;
    private final String meaning;

    Kind(boolean problem, String meaning) {
      this.problem = problem;
      this.meaning = meaning;
    }

    public boolean isProblem() {
      return problem;
    }

    /** In words, without the cause. */
    public String meaning() {
      return meaning;
    }
  }

  /** What is held up and why, as the log and health say it. */
  public String message() {
    return kind.meaning() + ": " + cause;
  }
}
