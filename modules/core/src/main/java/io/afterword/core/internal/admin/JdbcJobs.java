package io.afterword.core.internal.admin;

import io.afterword.Operation;
import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.TableRows;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.jobs.BackfillSource;
import io.afterword.core.internal.jobs.CallCounter;
import io.afterword.core.internal.jobs.JobPermission;
import io.afterword.core.internal.jobs.JobSource;
import io.afterword.core.internal.jobs.ReplaySource;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.JobStore.Plan;
import io.afterword.core.internal.store.PendingScope;
import io.afterword.core.internal.store.Selection;
import io.afterword.core.internal.store.StoredJob;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Difference;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.Job;
import io.afterword.core.operations.JobRequest;
import io.afterword.core.operations.Jobs;
import io.afterword.core.operations.NotFoundException;
import io.afterword.core.operations.Page;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Makes, lists and cancels jobs. {@code JobRunner} carries them out. */
record JdbcJobs(Stores stores, Sessions sessions, Clock clock) implements Jobs {
  private static final int ESTIMATE_SLICE = 5000;

  @Override
  public Estimate estimate(JobRequest request) {
    InstalledTrigger trigger = sessions.trigger(request.trigger());
    Definition definition = definition(trigger, request);
    Plan plan = plan(trigger, definition, request);
    if (request.kind() == Job.Kind.BACKFILL) {
      return new Estimate(plan.total(), plan.total(), null);
    }
    JobSource source =
        new ReplaySource(
            stores, definition.mailboxIds(), Selection.parse(plan.request()), plan.lastSeqs());
    CallCounter counter = new CallCounter(definition, stores);
    return sessions.administer(
        session -> {
          long changes = 0;
          long calls = 0;
          long prunedUntil = plan.prunedUntil();
          JobSource.Slice slice = new JobSource.Slice(List.of(), List.of(), false, 0);
          while (!slice.last()) {
            slice = source.next(session, slice.place(), ESTIMATE_SLICE, new JobSource.Stamp(0, 0));
            changes += slice.changes().size();
            calls += counter.count(session, slice.changes());
            prunedUntil = Math.max(prunedUntil, slice.prunedUntil());
          }
          return new Estimate(changes, calls, time(prunedUntil));
        });
  }

  @Override
  public Job start(JobRequest request) {
    InstalledTrigger trigger = sessions.trigger(request.trigger());
    Plan plan = plan(trigger, definition(trigger, request), request);
    return get(
        sessions.transaction(
            session -> stores.jobs().insert(session, trigger.id(), request, plan)));
  }

  @Override
  public Job get(long id) {
    return views(List.of(stored(id))).stream().findFirst().orElseThrow(() -> missing(id));
  }

  @Override
  public List<Job> list() {
    return views(sessions.read(stores.jobs()::latest));
  }

  @Override
  public List<Job> list(String name) {
    int id = sessions.trigger(name).id();
    return views(sessions.read(session -> stores.jobs().of(session, id)));
  }

  @Override
  public Job await(long id, Duration timeout) {
    Polling.until(timeout, () -> !stored(id).isActive());
    return get(id);
  }

  /** Repeating it finishes the discarding of one that was interrupted. */
  @Override
  public Job cancel(long id) {
    InstalledTrigger trigger = sessions.trigger(get(id).trigger());
    StoredJob before = stored(id);
    sessions.transaction(session -> stores.jobs().end(session, before, Job.State.CANCELLED, null));
    StoredJob job = stored(id);
    if (job.state() == Job.State.CANCELLED && !job.dryRun() && job.fed() > 0) {
      long discarded = new Discarder(trigger, clock).discardAll(PendingScope.ofJob(id));
      if (before.isActive()) {
        sessions.perform(
            session -> {
              stores.jobs().recordEndings(session, job, trigger.mailboxIds());
              stores.jobs().noteDiscarded(session, id, discarded);
            });
      }
    }
    return get(id);
  }

  @Override
  public Page<Difference> differences(long id, @Nullable String cursor, int size) {
    Cursors.checkPageSize(size);
    checkDryRun(id);
    long after = Cursors.read(cursor, 1, 0)[0];
    NavigableMap<Long, Difference> found =
        sessions.read(session -> stores.jobs().differences(session, id, after, size + 1));
    boolean more = found.size() > size;
    if (more) {
      found.pollLastEntry();
    }
    return new Page<>(List.copyOf(found.values()), more ? Cursors.write(found.lastKey()) : null);
  }

  @Override
  public Map<Difference.Verdict, Long> verdicts(long id) {
    checkDryRun(id);
    return sessions.read(session -> stores.jobs().verdicts(session, id));
  }

  private Definition definition(InstalledTrigger trigger, JobRequest request) {
    Declaration declaration = trigger.declaration();
    try {
      new JobPermission(stores, declaration)
          .check(request.kind(), request.dryRun(), request.where());
    } catch (SQLException e) {
      throw sessions.explain(e);
    }
    if (request.kind() == Job.Kind.BACKFILL && declaration.on().equals(Set.of(Operation.DELETE))) {
      throw new AfterwordException(
          "Trigger %s fires only on DELETE, so existing rows give it nothing to backfill"
              .formatted(trigger.name()));
    }
    return trigger.definition();
  }

  private Plan plan(InstalledTrigger trigger, Definition definition, JobRequest request) {
    Selection selection = trigger.selection(request.filter());
    MailboxIds mailboxIds = trigger.mailboxIds();
    return sessions.administer(
        session -> {
          List<Long> lastSeqs = new ArrayList<>();
          for (long mailboxId : mailboxIds.all()) {
            lastSeqs.add(stores.runs().lastSeq(session, mailboxId));
          }
          if (request.kind() == Job.Kind.BACKFILL) {
            return planBackfill(session, definition, request.where(), lastSeqs);
          }
          long total = new ReplaySource(stores, mailboxIds, selection, lastSeqs).count(session);
          long pruned = selection.prunedUntil(stores.runs().prunedUntil(session, mailboxIds));
          return new Plan(selection.toJson(), lastSeqs, List.of(), total, pruned);
        });
  }

  private Plan planBackfill(
      Session session, Definition definition, String where, List<Long> lastSeqs)
      throws SQLException {
    TableRows scan = stores.dialect().rows(definition);
    List<String> end = scan.end(session);
    try {
      long total = new BackfillSource(stores, definition, where, end).count(session);
      return new Plan(where.strip(), lastSeqs, end, total, 0);
    } catch (SQLException e) {
      Fault fault = stores.dialect().classify(e);
      if (where.isBlank() || fault == Fault.LOCKED || fault == Fault.UNREACHABLE) {
        throw e;
      }
      throw new IllegalArgumentException(
          "The database refuses the backfill's condition: " + e.getMessage(), e);
    }
  }

  private List<Job> views(List<StoredJob> jobs) {
    Map<Integer, Control> controls = sessions.read(stores.triggers()::controls);
    Map<Integer, StoredJob> due = sessions.read(stores.jobs()::due);
    Map<Integer, InstalledTrigger> triggers = new HashMap<>();
    sessions.triggers().forEach(each -> triggers.put(each.id(), each));
    List<Job> views = new ArrayList<>();
    for (StoredJob job : jobs) {
      InstalledTrigger trigger = triggers.get(job.trigger());
      if (trigger != null) {
        views.add(
            view(job, trigger, trigger.control(controls), due.getOrDefault(job.trigger(), job)));
      }
    }
    return views;
  }

  private Job view(StoredJob job, InstalledTrigger trigger, Control control, StoredJob first) {
    Job.State state = job.state();
    String note = job.note();
    if (job.isActive()) {
      if (control.ownerGroup() == null) {
        state = Job.State.QUEUED;
        note = "No engine is running trigger " + control.name();
      } else if (control.paused()) {
        note = "Trigger " + control.name() + " is paused";
      } else if (first.id() < job.id()) {
        note = "Job " + first.id() + " comes first";
      } else if (!job.dryRun()
          && trigger.isStrict()
          && new JdbcDeadLetters(stores, sessions, clock).count(trigger.name(), Filter.all()) > 0) {
        note = "Rows with a dead letter wait until it is retried or discarded";
      }
    }
    String rows = job.request().isEmpty() ? "all rows" : "rows where " + job.request();
    return new Job(
        job.id(),
        control.name(),
        job.kind(),
        job.dryRun(),
        job.kind() == Job.Kind.REPLAY ? job.selection().describe() : rows,
        state,
        Math.max(job.total(), job.fed()),
        job.finished(),
        job.endings(),
        time(job.prunedUntil()),
        note,
        Micros.instant(job.createdAt()),
        time(job.endedAt()));
  }

  private void checkDryRun(long id) {
    if (!stored(id).dryRun()) {
      throw new AfterwordException("Job " + id + " is not a dry run, so it has no differences");
    }
  }

  private StoredJob stored(long id) {
    return sessions.read(session -> stores.jobs().find(session, id)).orElseThrow(() -> missing(id));
  }

  private static NotFoundException missing(long id) {
    return new NotFoundException("There is no job " + id);
  }

  private static @Nullable Instant time(long micros) {
    return micros == 0 ? null : Micros.instant(micros);
  }
}
