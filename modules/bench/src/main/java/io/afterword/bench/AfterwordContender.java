package io.afterword.bench;

import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.TestDatabase;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Afterword on its defaults, history included, with only the concurrency set. */
record AfterwordContender() implements Contender {
  static final String NAME = "Afterword";

  record Sum(long id, long a, long b) {
    CompletableFuture<Long> total(Adder adder) {
      return adder.add(id, a, b);
    }
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public void backlog(Sums sums, int rows) {
    on(List.of(sums), Adder.INSTANT).install();
    sums.fill(1, rows);
  }

  @Override
  public Afterword start(TestDatabase database, Adder adder, int concurrency) {
    return on(List.of(new Sums(database)), adder)
        .settings(TriggerSettings.defaults().concurrency(concurrency))
        .start();
  }

  /** An engine with one trigger on each of these tables. */
  static AfterwordBuilder on(List<Sums> tables, Adder adder) {
    AfterwordBuilder builder = Afterword.builder(tables.get(0).database().dataSource());
    tables.forEach(sums -> builder.trigger(trigger(sums.table(), adder)));
    return builder;
  }

  static Trigger<Sum> trigger(String table, Adder adder) {
    return declaration(table)
        .handleAsync(
            change -> change.row().total(adder).thenApply(sum -> Outcome.update("total", sum)));
  }

  /** A trigger named after its table, still without a handler. */
  static Trigger<Sum> declaration(String table) {
    return Trigger.named(table, Sum.class).table(table).watch("a", "b").writes("total");
  }
}
