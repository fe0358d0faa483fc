package io.afterword.dashboard;

import io.afterword.core.Afterword;
import io.afterword.core.Health;
import io.afterword.core.operations.Gap;
import io.afterword.core.operations.Holdup;
import io.afterword.core.operations.TriggerStatus;
import io.afterword.dashboard.Reading.Watched;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Answers the three health checks from what is already known, so that none can hang. */
record Checkup(Monitor monitor, Supplier<Optional<Afterword>> engine, Duration stallAfter) {
  private static final String STOPPED = "the engine has stopped";

  /** Fails only if a restart would help. The engine outlasts a database that is down. */
  Health live() {
    Predicate<String> fatal =
        problem -> problem.equals(STOPPED) || problem.startsWith(Holdup.Kind.THREAD_DIED.meaning());
    List<String> problems = engineHealth().problems().stream().filter(fatal).toList();
    return new Health(problems, List.of(), List.of());
  }

  /** Whether this node can do its work. */
  Health ready() {
    Health own = engineHealth();
    Set<String> problems = new LinkedHashSet<>(own.problems());
    String failure = monitor.latest().failure();
    if (failure != null) {
      problems.add("the database cannot be read: " + failure);
    }
    return new Health(List.copyOf(problems), own.warnings(), own.standingBy());
  }

  /** Whether the whole cluster's work is being done. */
  Health overall() {
    Health ready = ready();
    Set<String> problems = new LinkedHashSet<>(ready.problems());
    Set<String> warnings = new LinkedHashSet<>(ready.warnings());
    for (Watched watched : monitor.latest().triggers().values()) {
      TriggerStatus status = watched.status();
      String subject = "trigger " + status.name() + ": ";
      if (status.drift() != null) {
        problems.add(subject + status.drift());
      }
      if (isStalled(watched)) {
        problems.add(
            "%sstalled; changes are due, and none has been handled for %s s"
                .formatted(subject, watched.stalledFor().toSeconds()));
      }
      for (Holdup holdup : status.holdups()) {
        // This process's engine knows its own holdups sooner than the database does.
        Predicate<String> same =
            text ->
                text.startsWith(subject + holdup.kind().meaning())
                    || text.startsWith(holdup.kind().meaning());
        Set<String> list =
            holdup.kind().isProblem() || stopsAllWork(holdup, status) ? problems : warnings;
        if (list.stream().noneMatch(same)) {
          warnings.removeIf(same);
          list.add(subject + holdup.message());
        }
      }
      String orphaned = subject + Holdup.Kind.NO_ENGINE.meaning();
      if (status.state() == TriggerStatus.State.NO_ENGINE
          && warnings.stream().noneMatch(text -> text.startsWith(orphaned))) {
        warnings.add(orphaned);
      }
      if (engine.get().isEmpty() || ready.standingBy().contains(status.name())) {
        // The engine that runs the trigger warns of these itself.
        for (Gap gap : status.gaps()) {
          warnings.add(
              subject + "changes were not captured from " + gap.from() + ": " + gap.reason());
        }
      }
    }
    return new Health(List.copyOf(problems), List.copyOf(warnings), ready.standingBy());
  }

  boolean isStalled(Watched watched) {
    return watched.stalledFor().compareTo(stallAfter) >= 0;
  }

  /** A warning is worth an alert once changes are pending and none has ended for a while. */
  private boolean stopsAllWork(Holdup holdup, TriggerStatus status) {
    Instant limit = monitor.latest().at().minus(stallAfter);
    Instant lastEnded = status.lastEnded();
    return holdup.kind() != Holdup.Kind.UPKEEP
        && holdup.kind() != Holdup.Kind.DEAD_LETTERS
        && holdup.kind() != Holdup.Kind.ALERT
        && !status.paused()
        && status.pending() > status.awaiting()
        && holdup.since().isBefore(limit)
        && (lastEnded == null || lastEnded.isBefore(limit));
  }

  private Health engineHealth() {
    return engine.get().map(Afterword::health).orElse(new Health(List.of(), List.of(), List.of()));
  }
}
