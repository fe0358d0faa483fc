package io.afterword.dashboard;

import static io.afterword.dashboard.Route.Kind.CHANGE;
import static io.afterword.dashboard.Route.Kind.QUERY;
import static io.afterword.dashboard.Route.Kind.RECALL;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.afterword.core.Health;
import io.afterword.core.Operations;
import io.afterword.core.RunStatus;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.Job;
import io.afterword.core.operations.JobRequest;
import io.afterword.core.operations.Page;
import io.afterword.core.operations.TriggerStatus;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.ToLongBiFunction;
import org.jspecify.annotations.Nullable;

/** The page's JSON API: each route is one call of the operations API. */
record Api(Operations operations, Listings listings, Checkup checkup, Permissions permissions) {
  private static final int PAGE_SIZE = 25;

  /**
   * @param sql whether a backfill may have a SQL condition, which could read any table
   */
  record Permissions(boolean change, boolean sql) {}

  record Status(
      Instant now, Instant readAt, Permissions may, Health health, List<Judged> triggers) {}

  record Judged(@JsonUnwrapped TriggerStatus status, boolean stalled) {}

  List<Route> routes() {
    String[] choice = {"trigger", "id", "error", "key", "all"};
    String[] job = {"trigger", "kind", "dryRun", "from", "to", "key", "status", "where"};
    return List.of(
        new Route(RECALL, "status", request -> status()),
        new Route(RECALL, "charts", this::charts, "trigger"),
        new Route(QUERY, "nodes", request -> operations.nodes()),
        new Route(QUERY, "queues", request -> listings.queues().get()),
        new Route(QUERY, "streams", request -> listings.streams().get()),
        new Route(QUERY, "definition", this::definition, "trigger"),
        new Route(
            QUERY, "runs", this::runs, "trigger", "status", "key", "from", "to", "cursor", "size"),
        new Route(QUERY, "timeline", this::timeline, "trigger", "key"),
        new Route(
            QUERY, "dead-letters", this::deadLetters, "trigger", "error", "key", "cursor", "size"),
        new Route(QUERY, "dead-letters/errors", this::errors, "trigger", "size"),
        new Route(QUERY, "jobs", this::jobs, "trigger"),
        new Route(QUERY, "job", request -> operations.jobs().get(jobId(request)), "job"),
        new Route(QUERY, "job/differences", this::differences, "job", "cursor", "size"),
        new Route(
            CHANGE, "pause", request -> flip(request, operations.triggers()::pause), "trigger"),
        new Route(
            CHANGE, "resume", request -> flip(request, operations.triggers()::resume), "trigger"),
        new Route(
            CHANGE,
            "dead-letters/retry",
            request -> act(request, operations.deadLetters()::retry),
            choice),
        new Route(
            CHANGE,
            "dead-letters/retry-late",
            request -> act(request, operations.deadLetters()::retryLate),
            choice),
        new Route(
            CHANGE,
            "dead-letters/discard",
            request -> act(request, operations.deadLetters()::discard),
            choice),
        new Route(CHANGE, "job/estimate", request -> operations.jobs().estimate(job(request)), job),
        new Route(CHANGE, "job/start", request -> operations.jobs().start(job(request)), job),
        new Route(
            CHANGE, "job/cancel", request -> operations.jobs().cancel(jobId(request)), "job"));
  }

  private Status status() {
    Reading reading = checkup.monitor().latest();
    return new Status(
        Instant.now(),
        reading.at(),
        permissions,
        checkup.overall(),
        reading.triggers().values().stream()
            .map(watched -> new Judged(watched.status(), checkup.isStalled(watched)))
            .toList());
  }

  private Object charts(Request request) {
    return Charts.points(
        checkup.monitor().history(), name -> request.optional("trigger").orElse(name).equals(name));
  }

  private Object definition(Request request) {
    return operations.triggers().definition(request.text("trigger"));
  }

  private Object runs(Request request) {
    return operations
        .history()
        .runs(request.text("trigger"), filter(request), cursor(request), size(request));
  }

  private Object timeline(Request request) {
    return operations.history().timeline(request.text("trigger"), request.text("key"));
  }

  private Object deadLetters(Request request) {
    return operations
        .deadLetters()
        .list(request.text("trigger"), filter(request), cursor(request), size(request));
  }

  private Object errors(Request request) {
    return operations.deadLetters().byError(request.text("trigger"), size(request));
  }

  private Object jobs(Request request) {
    return request
        .optional("trigger")
        .map(operations.jobs()::list)
        .orElseGet(operations.jobs()::list);
  }

  private Object differences(Request request) {
    return operations.jobs().differences(jobId(request), cursor(request), size(request));
  }

  private Object flip(Request request, Consumer<String> change) {
    change.accept(request.text("trigger"));
    checkup.monitor().read();
    return operations.triggers().status(request.text("trigger"));
  }

  private Object act(Request request, ToLongBiFunction<String, Filter> action) {
    Filter filter = filter(request);
    if (filter.equals(Filter.all()) != request.flag("all")) {
      throw Request.invalid(
          "Dead letters", "either some of id, error and key, or all = true", "neither or both");
    }
    long count = action.applyAsLong(request.text("trigger"), filter);
    checkup.monitor().read();
    return Map.of("count", count);
  }

  private JobRequest job(Request request) {
    if (request.has("where") && !permissions.sql()) {
      throw new Refusal(403, "where: a SQL condition needs a dashboard that has a token");
    }
    return new JobRequest(
        request.text("trigger"),
        request
            .constant("kind", Job.Kind.class)
            .orElseThrow(() -> Request.invalid("kind", "replay or backfill", "none")),
        filter(request),
        request.optional("where").orElse(""),
        request.flag("dryRun"));
  }

  private static Filter filter(Request request) {
    Filter filter =
        Filter.all().from(request.time("from").orElse(null)).to(request.time("to").orElse(null));
    filter = request.optional("key").map(filter::key).orElse(filter);
    filter = request.optional("error").map(filter::error).orElse(filter);
    filter = request.constant("status", RunStatus.class).map(filter::status).orElse(filter);
    return request.has("id") ? filter.id(request.texts("id").toArray(String[]::new)) : filter;
  }

  private static long jobId(Request request) {
    return request.number("job", 1, Long.MAX_VALUE, 0);
  }

  private static @Nullable String cursor(Request request) {
    return request.optional("cursor").orElse(null);
  }

  private static int size(Request request) {
    return (int) request.number("size", 1, Page.MAX_SIZE, PAGE_SIZE);
  }
}
