package io.afterword.messaging;

import static java.util.Objects.requireNonNull;

import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.SqlWork;
import io.afterword.core.spi.shared.Texts;
import java.sql.Connection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * A handler that runs named steps in order, in one write-back. The run's summary has each step's
 * status and summary. It is immutable: each method that builds it returns a changed copy.
 *
 * <pre>{@code
 * Workflow.<Document>of("classify", this::classify).then("review", this::review)
 * }</pre>
 */
public final class Workflow<T> implements Handler<T> {
  private static final int MAX_STEPS = 16;

  /** The length of a run's summary, less room for what the engine puts before an error. */
  private static final int MAX_REPORT = 900;

  private final Map<String, Step<T>> steps;
  private final @Nullable SystemUser user;

  private Workflow(Map<String, Step<T>> steps, @Nullable SystemUser user) {
    this.steps = steps;
    this.user = user;
  }

  /** A workflow with its first step. */
  public static <T> Workflow<T> of(String name, Step<T> step) {
    return new Workflow<T>(Map.of(), null).then(name, step);
  }

  /** Adds a step, which sees the effects of those before it. */
  public Workflow<T> then(String name, Step<T> step) {
    Map<String, Step<T>> more = new LinkedHashMap<>(steps);
    if (more.put(Names.check("step", name), requireNonNull(step)) != null) {
      throw new IllegalArgumentException("step " + name + ": the name is taken; rename it");
    } else if (more.size() > MAX_STEPS) {
      throw new IllegalArgumentException(
          "step %s: a run has room for %s steps; use a second trigger".formatted(name, MAX_STEPS));
    }
    return new Workflow<>(more, user);
  }

  /** Attributes the steps' inserts and updates to this user. */
  public Workflow<T> as(SystemUser user) {
    return new Workflow<>(steps, requireNonNull(user));
  }

  @Override
  public Outcome handle(Change<T> change) {
    return Outcome.transaction(new Execution(change));
  }

  /** Each step gets an equal share of the line. */
  private String entry(String step, String status) {
    return Texts.cut(step + ": " + status, MAX_REPORT / steps.size() - 2);
  }

  private final class Execution implements SqlWork {
    private final Change<T> change;
    private @Nullable String report;

    Execution(Change<T> change) {
      this.change = change;
    }

    @Override
    public void run(Connection connection) throws StepFailedException {
      StepContext context = new StepContext(connection, change, user);
      StringJoiner entries = new StringJoiner("; ");
      for (Map.Entry<String, Step<T>> step : steps.entrySet()) {
        try {
          Step.Result result =
              requireNonNull(step.getValue().run(change, context), "the step returned null");
          entries.add(
              entry(
                  step.getKey(),
                  (result.skipped() ? "skipped" : "done")
                      + (result.summary().isBlank() ? "" : ", " + result.summary())));
        } catch (Exception e) {
          throw new StepFailedException(failure(step.getKey()), e);
        }
      }
      report = entries.toString();
    }

    @Override
    public @Nullable String summary() {
      return report;
    }

    private String failure(String failed) {
      StringJoiner entries = new StringJoiner("; ");
      String status = "rolled back";
      for (String step : steps.keySet()) {
        entries.add(entry(step, step.equals(failed) ? "failed" : status));
        status = step.equals(failed) ? "not run" : status;
      }
      return entries.toString();
    }
  }

  /** The engine decides by the cause whether to wait, retry or give up. */
  private static final class StepFailedException extends Exception {
    private static final long serialVersionUID = 1;

    StepFailedException(String report, Exception cause) {
      super(report, cause);
    }

    /** The run log shows this, and the class's name would tell nothing. */
    @Override
    @SuppressWarnings("OverrideThrowableToString")
    public String toString() {
      return String.valueOf(getMessage());
    }
  }
}
