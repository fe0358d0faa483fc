package io.afterword.server;

import io.afterword.core.Operations;
import io.afterword.core.operations.Job;
import io.afterword.core.operations.JobRequest;
import io.afterword.core.operations.Jobs;
import io.afterword.core.operations.TriggerStatus;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "jobs",
    description = "Follow or cancel replays, backfills and dry runs.",
    subcommands = {
      JobCommands.Listing.class,
      JobCommands.Show.class,
      JobCommands.Wait.class,
      JobCommands.Cancel.class
    },
    footer = {"  afterword jobs list", "  afterword jobs wait 3"})
final class JobCommands extends WithHelp {
  /** Status counts the backlog, so it is read less often than progress. */
  private static final Duration CHECK_PAUSE = Duration.ofSeconds(3);

  /** Estimates a job, asks, starts it and follows it. */
  abstract static class Starter extends OperatingCommand.OnTrigger {
    @Option(
        names = "--dry-run",
        description = "Make the calls, but only show what they would change.")
    boolean dryRun;

    @Option(names = "--estimate", description = "Only say how many calls it would make.")
    boolean estimateOnly;

    @Option(names = "--no-wait", description = "Return once the job is queued.")
    boolean noWait;

    @Mixin Confirmation confirmation = new Confirmation();

    private long checked = System.nanoTime() - CHECK_PAUSE.toNanos();

    abstract JobRequest request();

    @Override
    void run(Operations operations) {
      JobRequest request = dryRun ? request().asDryRun() : request();
      Jobs.Estimate estimate = operations.jobs().estimate(request);
      if (estimateOnly) {
        print(estimate, describe(request, estimate));
        return;
      } else if (estimate.changes() > 0) {
        confirmation.ask(describe(request, estimate));
      } else {
        note(describe(request, estimate));
      }
      JobReport report = new JobReport(this, operations);
      Job job =
          report.follow(operations.jobs().start(request), queued -> noWait || isHeldUp(operations));
      report.print(job, new Limit());
      if (!job.isOver()) {
        note(
            "The job is queued for a running engine. Follow it with `afterword jobs wait %s`."
                .formatted(job.id()));
      }
      JobReport.requireSuccess(job);
    }

    private boolean isHeldUp(Operations operations) {
      if (System.nanoTime() - checked < CHECK_PAUSE.toNanos()) {
        return false;
      }
      checked = System.nanoTime();
      TriggerStatus.State state = operations.triggers().status(trigger).state();
      return state == TriggerStatus.State.NO_ENGINE || state == TriggerStatus.State.PAUSED;
    }

    private String describe(JobRequest request, Jobs.Estimate estimate) {
      return "This %s of %s covers %s, and makes %s.%s%s"
          .formatted(
              TextTable.cell(request.kind()),
              trigger,
              TextTable.count(
                  estimate.changes(), request.kind() == Job.Kind.REPLAY ? "change" : "row"),
              TextTable.count(estimate.calls(), "real call"),
              dryRun ? " Nothing is written back." : "",
              estimate.prunedUntil() == null
                  ? ""
                  : " Changes up to "
                      + Times.show(estimate.prunedUntil())
                      + " have been pruned, and are left out.");
    }
  }

  @Command(
      name = "replay",
      description = "Send changes that have ended through the handler again.",
      footer = {
        "  afterword replay geocode --from 7d --dry-run",
        "  afterword replay geocode --key 7 --yes"
      })
  static final class Replay extends Starter {
    @Mixin FilterOptions.WithStatus choice = new FilterOptions.WithStatus();

    @Override
    JobRequest request() {
      return JobRequest.replay(trigger, choice.filter());
    }
  }

  @Command(
      name = "backfill",
      description = "Run a trigger over the rows that its table has now.",
      footer = "  afterword backfill geocode --where 'lat IS NULL'")
  static final class Backfill extends Starter {
    @Option(
        names = "--where",
        paramLabel = "SQL",
        description = "Only the rows that match this condition.")
    String where = "";

    @Override
    JobRequest request() {
      return JobRequest.backfill(trigger, where);
    }
  }

  @Command(
      name = "list",
      description = "List jobs, newest first.",
      footer = "  afterword jobs list geocode")
  static final class Listing extends OperatingCommand.OnTriggers {
    @Override
    void run(Operations operations) {
      List<Job> jobs = trigger == null ? operations.jobs().list() : operations.jobs().list(trigger);
      print(jobs, "No jobs.", JobReport.table());
    }
  }

  abstract static class OnJob extends OperatingCommand {
    @Parameters(paramLabel = "JOB", description = "The job's number.")
    long id;

    @Mixin Limit limit = new Limit();
  }

  @Command(
      name = "show",
      description = "Show a job, and a dry run's differences.",
      footer = "  afterword jobs show 3 --limit 1000")
  static final class Show extends OnJob {
    @Override
    void run(Operations operations) {
      new JobReport(this, operations).print(operations.jobs().get(id), limit);
    }
  }

  @Command(
      name = "wait",
      description = "Show a job's progress until it is over.",
      footer = "  afterword jobs wait 3")
  static final class Wait extends OnJob {
    @Override
    void run(Operations operations) {
      JobReport report = new JobReport(this, operations);
      Job job = report.follow(operations.jobs().get(id), waiting -> false);
      report.print(job, limit);
      JobReport.requireSuccess(job);
    }
  }

  @Command(
      name = "cancel",
      description = "End a job. What it has done stays.",
      footer = "  afterword jobs cancel 3")
  static final class Cancel extends OnJob {
    @Override
    void run(Operations operations) {
      new JobReport(this, operations).print(operations.jobs().cancel(id), limit);
    }
  }
}
