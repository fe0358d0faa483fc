package io.afterword.server;

import io.afterword.core.Operations;
import io.afterword.core.operations.Difference;
import io.afterword.core.operations.Job;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Follows a job, and prints what came of it. */
record JobReport(OperatingCommand command, Operations operations) {
  private static final Duration POLL = Duration.ofMillis(250);

  static TextTable<Job> table() {
    return new TextTable<Job>()
        .column("job", Job::id)
        .column("trigger", Job::trigger)
        .column("kind", job -> TextTable.cell(job.kind()) + (job.dryRun() ? " (dry run)" : ""))
        .column("state", Job::state)
        .column("finished", job -> job.finished() + " of " + job.total())
        .column("created", Job::createdAt)
        .column("covers", Job::description)
        .column("note", Job::note);
  }

  /** Returns when the job is over, or as soon as {@code giveUp} says that it would be no use. */
  Job follow(Job started, Predicate<Job> giveUp) {
    Job job = started;
    try (ProgressBar bar = new ProgressBar(command.terminal())) {
      while (!job.isOver() && !giveUp.test(job)) {
        job = operations.jobs().await(job.id(), POLL);
        bar.show(job.finished(), job.total(), job.note());
      }
    }
    return job;
  }

  /** A dry run comes with its verdicts and its first differences. */
  void print(Job job, Limit limit) {
    String text =
        table().column("endings", Job::endings).column("pruned until", Job::prunedUntil).of(job);
    if (!job.dryRun()) {
      command.print(Map.of("job", job), text);
      return;
    }
    Map<Difference.Verdict, Long> verdicts = operations.jobs().verdicts(job.id());
    List<Difference> differences =
        limit.read(
            command.terminal(),
            (cursor, size) -> operations.jobs().differences(job.id(), cursor, size));
    String rows =
        new TextTable<Difference>()
            .column("key", Difference::key)
            .column("verdict", Difference::verdict)
            .column(
                "would change", found -> found.columns().stream().map(JobReport::change).toList())
            .column("summary", Difference::summary)
            .of(differences, "");
    command.print(
        Map.of("job", job, "verdicts", verdicts, "differences", differences),
        String.join("\n\n", text, rows, "Verdicts: " + TextTable.cell(verdicts)));
  }

  static void requireSuccess(Job job) {
    if (job.isOver() && job.state() != Job.State.DONE) {
      throw new Failure("Job %s ended as %s".formatted(job.id(), TextTable.cell(job.state())));
    }
  }

  private static String change(Difference.ColumnChange change) {
    return "%s: %s -> %s"
        .formatted(
            change.column(), TextTable.sql(change.current()), TextTable.sql(change.proposed()));
  }
}
