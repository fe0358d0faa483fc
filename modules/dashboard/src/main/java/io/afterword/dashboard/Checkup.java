package io.afterword.dashboard;

import io.afterword.core.Afterword;
import io.afterword.core.Health;
import io.afterword.core.operations.TriggerStatus;
import io.afterword.dashboard.Reading.Watched;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Answers the three health checks from what is already known, so that none can hang. */
record Checkup(Monitor monitor, @Nullable Afterword engine, Duration stallAfter) {
  private static final String STOPPED = "the engine has stopped";

  /** Fails only if a restart would help. The engine outlasts a database that is down. */
  Health live() {
    return new Health(
        engineHealth().problems().stream().filter(STOPPED::equals).toList(), List.of(), List.of());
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
      if (status.state() == TriggerStatus.State.NO_ENGINE) {
        warnings.add(subject + "no engine is running it");
      }
    }
    return new Health(List.copyOf(problems), List.copyOf(warnings), ready.standingBy());
  }

  boolean isStalled(Watched watched) {
    return watched.stalledFor().compareTo(stallAfter) >= 0;
  }

  private Health engineHealth() {
    return engine == null ? new Health(List.of(), List.of(), List.of()) : engine.health();
  }
}
