package io.afterword.webhook;

import io.afterword.Outcome;
import java.time.Duration;

/** What a reply rule makes of a reply. */
public enum ReplyAction {
  /** The call has succeeded, and nothing of it is written back. */
  DONE,
  /** Uses an attempt. */
  RETRY,
  /** The work waits, and uses no attempt. */
  UNAVAILABLE,
  /** The change becomes a dead letter. */
  FAIL;

  Outcome outcome(String reason, Duration pause) {
    return switch (this) {
      case DONE -> Outcome.done().withSummary(reason);
      case RETRY -> Outcome.retry(reason, pause);
      case UNAVAILABLE -> Outcome.unavailable(reason, pause);
      case FAIL -> Outcome.fail(reason);
    };
  }
}
