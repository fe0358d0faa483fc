package io.afterword.dashboard;

import static io.afterword.dashboard.Route.Kind.CHANGE;
import static io.afterword.dashboard.Route.Kind.QUERY;
import static io.afterword.dashboard.Route.Kind.RECALL;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.afterword.core.Health;
import io.afterword.core.Operations;
import io.afterword.core.RunStatus;
import io.afterword.core.operations.DeadLetters;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.History;
import io.afterword.core.operations.Job;
import io.afterword.core.operations.JobRequest;
import io.afterword.core.operations.Jobs;
import io.afterword.core.operations.Page;
import io.afterword.core.operations.TriggerStatus;
import io.afterword.core.operations.Triggers;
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
    Triggers triggers = operations.triggers();
    History history = operations.history();
    DeadLetters letters = operations.deadLetters();
    Jobs jobs = operations.jobs();
    String choice = "?trigger&id&error&key&all";
    String job = "?trigger&kind&dryRun&from&to&key&status&where";
    return List.of(
        RECALL.at("status", request -> status()),
        RECALL.at("charts?trigger", this::charts),
        QUERY.at("nodes", request -> operations.nodes()),
        QUERY.at("queues", request -> listings.queues().get()),
        QUERY.at("streams", request -> listings.streams().get()),
        QUERY.at("definition?trigger", request -> triggers.definition(trigger(request))),
        QUERY.at(
            "runs?trigger&status&key&from&to&cursor&size",
            request ->
                history.runs(trigger(request), filter(request), cursor(request), size(request))),
        QUERY.at(
            "timeline?trigger&key",
            request -> history.timeline(trigger(request), request.text("key"))),
        QUERY.at(
            "dead-letters?trigger&error&key&cursor&size",
            request ->
                letters.list(trigger(request), filter(request), cursor(request), size(request))),
        QUERY.at(
            "dead-letters/errors?trigger&size",
            request -> letters.byError(trigger(request), size(request))),
        QUERY.at(
            "jobs?trigger",
            request -> request.optional("trigger").map(jobs::list).orElseGet(jobs::list)),
        QUERY.at("job?job", request -> jobs.get(jobId(request))),
        QUERY.at(
            "job/differences?job&cursor&size",
            request -> jobs.differences(jobId(request), cursor(request), size(request))),
        CHANGE.at("pause?trigger", request -> flip(request, triggers::pause)),
        CHANGE.at("resume?trigger", request -> flip(request, triggers::resume)),
        CHANGE.at("dead-letters/retry" + choice, request -> act(request, letters::retry)),
        CHANGE.at("dead-letters/retry-late" + choice, request -> act(request, letters::retryLate)),
        CHANGE.at("dead-letters/discard" + choice, request -> act(request, letters::discard)),
        CHANGE.at("job/estimate" + job, request -> jobs.estimate(job(request))),
        CHANGE.at("job/start" + job, request -> jobs.start(job(request))),
        CHANGE.at("job/cancel?job", request -> jobs.cancel(jobId(request))));
  }

  private Status status() {
    Reading reading = checkup.monitor().latest();
    List<Judged> triggers =
        reading.triggers().values().stream()
            .map(watched -> new Judged(watched.status(), checkup.isStalled(watched)))
            .toList();
    return new Status(Instant.now(), reading.at(), permissions, checkup.overall(), triggers);
  }

  private Object charts(Request request) {
    return Charts.points(
        checkup.monitor().history(), name -> request.optional("trigger").orElse(name).equals(name));
  }

  private Object flip(Request request, Consumer<String> change) {
    change.accept(trigger(request));
    checkup.monitor().read();
    return operations.triggers().status(trigger(request));
  }

  private Object act(Request request, ToLongBiFunction<String, Filter> action) {
    Filter filter = filter(request);
    if (filter.equals(Filter.all()) != request.flag("all")) {
      throw Request.invalid(
          "Dead letters", "either some of id, error and key, or all = true", "neither or both");
    }
    long count = action.applyAsLong(trigger(request), filter);
    checkup.monitor().read();
    return Map.of("count", count);
  }

  private JobRequest job(Request request) {
    if (request.has("where") && !permissions.sql()) {
      throw new Refusal(403, "where: a SQL condition needs a dashboard that has a token");
    }
    return new JobRequest(
        trigger(request),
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

  private static String trigger(Request request) {
    return request.text("trigger");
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
