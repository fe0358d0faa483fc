package io.afterword.core.operations;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.Origin;
import io.afterword.Row;
import io.afterword.core.OnEachDatabase;
import io.afterword.core.Operations;
import io.afterword.core.Trigger;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Operates the engine as another process would: through the database alone. */
abstract class OperationsCase extends OnEachDatabase {
  static final Filter ALL = Filter.all();

  Operations operations() {
    return Operations.connect(db.dataSource());
  }

  static Trigger<Row> repeatable() {
    return sums().repeatable(true);
  }

  TriggerStatus status() {
    return operations().triggers().status("sum");
  }

  void install(Trigger<?> trigger) {
    builder().trigger(trigger).install();
  }

  Job finish(JobRequest request) {
    return finish(operations().jobs().start(request));
  }

  Job finish(Job started) {
    Job job = operations().jobs().await(started.id(), PATIENCE);
    assertThat(job.state()).as("%s", job).isEqualTo(Job.State.DONE);
    return job;
  }

  List<Change<Row>> calls(Origin origin) {
    return List.copyOf(calls).stream().filter(call -> call.origin() == origin).toList();
  }

  /** Every item of a paged list. */
  static <T> List<T> walk(Function<String, Page<T>> pages) {
    Page<T> page = pages.apply(null);
    List<T> items = new ArrayList<>(page.items());
    while (page.next() != null) {
      page = pages.apply(page.next());
      items.addAll(page.items());
    }
    return items;
  }

  /** The database's time, after every earlier capture and before every later one. */
  Instant mark() {
    Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS).plusMillis(2);
    eventually(() -> assertThat(Instant.now()).isAfter(now.plusMillis(1)));
    return now;
  }
}
