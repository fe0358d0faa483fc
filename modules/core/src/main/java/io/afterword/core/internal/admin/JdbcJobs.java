package io.afterword.core.internal.admin;

import io.afterword.Operation;
import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.TableScan;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.jobs.BackfillSource;
import io.afterword.core.internal.jobs.CallCounter;
import io.afterword.core.internal.jobs.JobPermission;
import io.afterword.core.internal.jobs.JobSource;
import io.afterword.core.internal.jobs.ReplaySource;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.JobStore;
import io.afterword.core.internal.store.JobStore.Plan;
import io.afterword.core.internal.store.PendingScope;
import io.afterword.core.internal.store.Selection;
import io.afterword.core.internal.store.StoredJob;
import io.afterword.core.internal.store.StoredRun;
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
public record JdbcJobs(Desk desk) implements Jobs {
  private static final int ESTIMATE_SLICE = 5000;

  @Override
  public Estimate estimate(JobRequest request) {
    Definition definition = definition(request);
    Plan plan = plan(definition, request);
    if (request.kind() == Job.Kind.BACKFILL) {
      return new Estimate(plan.total(), plan.total(), null);
    }
    JobSource source =
        new ReplaySource(
            desk.stores(),
            definition.mailboxIds(),
            Selection.parse(plan.request()),
            plan.lastSeqs());
    CallCounter counter = new CallCounter(definition, desk.stores());
    return desk.administer(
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

  /** The trigger's row is locked, so that the highest id is this job's. */
  @Override
  public Job start(JobRequest request) {
    Definition definition = definition(request);
    Plan plan = plan(definition, request);
    int trigger = definition.mailboxIds().trigger();
    return get(
        desk.transaction(
            session -> {
              session.number(
                  "SELECT trigger_id FROM afterword_capture WHERE trigger_id = ? FOR UPDATE",
                  trigger);
              return store().insert(session, trigger, request, plan);
            }));
  }

  @Override
  public Job get(long id) {
    return views(List.of(stored(id))).stream().findFirst().orElseThrow(() -> missing(id));
  }

  @Override
  public List<Job> list() {
    return views(desk.read(store()::latest));
  }

  @Override
  public List<Job> list(String trigger) {
    int id = desk.declaration(trigger).mailboxIds().trigger();
    return views(desk.read(session -> store().of(session, id)));
  }

  @Override
  public Job await(long id, Duration timeout) {
    Desk.waitUntil(timeout, () -> !stored(id).isActive());
    return get(id);
  }

  /** Repeating it finishes the discarding of one that was interrupted. */
  @Override
  public Job cancel(long id) {
    Declaration declaration = desk.declaration(get(id).trigger());
    StoredJob before = stored(id);
    desk.transaction(session -> store().end(session, before, Job.State.CANCELLED, null));
    StoredJob job = stored(id);
    if (job.state() == Job.State.CANCELLED && !job.dryRun() && job.fed() > 0) {
      long discarded =
          new Discarder(desk, declaration)
              .discardAll(PendingScope.ofJob(declaration.mailboxIds(), id));
      if (before.isActive()) {
        desk.administer(
            session -> {
              store().recordEndings(session, job, declaration.mailboxIds());
              return session.update(
                  "UPDATE afterword_job SET finished = GREATEST(0, fed - ?) WHERE id = ?",
                  discarded,
                  id);
            });
      }
    }
    return get(id);
  }

  @Override
  public Page<Difference> differences(long id, @Nullable String cursor, int size) {
    Desk.checkPageSize(size);
    checkDryRun(id);
    long after = Cursors.read(cursor, 1, 0)[0];
    NavigableMap<Long, Difference> found =
        desk.read(session -> store().differences(session, id, after, size + 1));
    boolean more = found.size() > size;
    if (more) {
      found.pollLastEntry();
    }
    return new Page<>(List.copyOf(found.values()), more ? Cursors.write(found.lastKey()) : null);
  }

  @Override
  public Map<Difference.Verdict, Long> verdicts(long id) {
    checkDryRun(id);
    return desk.read(session -> store().verdicts(session, id));
  }

  private Definition definition(JobRequest request) {
    Declaration declaration = desk.declaration(request.trigger());
    try {
      new JobPermission(desk.stores(), declaration)
          .check(request.kind(), request.dryRun(), request.where());
    } catch (SQLException e) {
      throw desk.explain(e);
    }
    if (request.kind() == Job.Kind.BACKFILL && declaration.on().equals(Set.of(Operation.DELETE))) {
      throw new AfterwordException(
          "Trigger %s fires only on DELETE, so existing rows give it nothing to backfill"
              .formatted(declaration.name()));
    }
    return desk.definition(declaration);
  }

  private Plan plan(Definition definition, JobRequest request) {
    Selection selection = desk.selection(definition.declaration(), request.filter());
    return desk.administer(
        session -> {
          List<Long> lastSeqs = new ArrayList<>();
          for (long mailboxId : definition.mailboxIds().all()) {
            lastSeqs.add(StoredRun.lastBelow(session, "seq", mailboxId, Long.MAX_VALUE));
          }
          if (request.kind() == Job.Kind.BACKFILL) {
            return planBackfill(session, definition, request.where(), lastSeqs);
          }
          long total =
              new ReplaySource(desk.stores(), definition.mailboxIds(), selection, lastSeqs)
                  .count(session);
          return new Plan(
              selection.toJson(),
              lastSeqs,
              List.of(),
              total,
              selection.prunedUntil(
                  desk.stores().runs().prunedUntil(session, definition.mailboxIds())));
        });
  }

  private Plan planBackfill(
      Session session, Definition definition, String where, List<Long> lastSeqs)
      throws SQLException {
    TableScan scan = desk.dialect().scan(definition);
    List<String> end = scan.end(session);
    try {
      long total = new BackfillSource(desk.stores(), definition, where, end).count(session);
      return new Plan(where.strip(), lastSeqs, end, total, 0);
    } catch (SQLException e) {
      Fault fault = desk.dialect().classify(e);
      if (where.isBlank() || fault == Fault.LOCKED || fault == Fault.UNREACHABLE) {
        throw e;
      }
      throw new IllegalArgumentException(
          "The database refuses the backfill's condition: " + e.getMessage(), e);
    }
  }

  private List<Job> views(List<StoredJob> jobs) {
    Map<Integer, Control> controls = desk.read(desk.stores().triggers()::controls);
    Map<Integer, StoredJob> due = desk.read(store()::due);
    Map<Integer, Declaration> declarations = new HashMap<>();
    desk.declarations().forEach(each -> declarations.put(each.mailboxIds().trigger(), each));
    List<Job> views = new ArrayList<>();
    for (StoredJob job : jobs) {
      Declaration declaration = declarations.get(job.trigger());
      if (declaration != null) {
        views.add(
            view(
                job,
                declaration,
                Desk.control(declaration, controls),
                due.getOrDefault(job.trigger(), job)));
      }
    }
    return views;
  }

  private Job view(StoredJob job, Declaration declaration, Control control, StoredJob first) {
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
          && declaration.has(Declaration.Option.STRICT)
          && new JdbcDeadLetters(desk).count(declaration.name(), Filter.all()) > 0) {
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
    return desk.read(session -> store().find(session, id)).orElseThrow(() -> missing(id));
  }

  private static NotFoundException missing(long id) {
    return new NotFoundException("There is no job " + id);
  }

  private static @Nullable Instant time(long micros) {
    return micros == 0 ? null : Micros.instant(micros);
  }

  private JobStore store() {
    return new JobStore(desk.dialect());
  }
}
