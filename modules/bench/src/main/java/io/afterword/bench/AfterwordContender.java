package io.afterword.bench;

import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.TestDatabase;

/** Afterword on its defaults, history included, with only the concurrency set. */
record AfterwordContender() implements Contender {
  static final String NAME = "Afterword";

  record Sum(long id, long a, long b) {}

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public void backlog(Sums sums, int rows) {
    Afterword.builder(sums.database().dataSource())
        .trigger(trigger(sums.table(), Adder.INSTANT))
        .install();
    sums.fill(1, rows);
  }

  @Override
  public Afterword start(TestDatabase database, Adder adder, int concurrency) {
    return Afterword.builder(database.dataSource())
        .trigger(trigger("sums", adder))
        .settings(TriggerSettings.defaults().concurrency(concurrency))
        .start();
  }

  /** A trigger named after its table. */
  static Trigger<Sum> trigger(String table, Adder adder) {
    return Trigger.named(table, Sum.class)
        .table(table)
        .watch("a", "b")
        .writes("total")
        .handleAsync(
            change ->
                adder
                    .add(change.row().id(), change.row().a(), change.row().b())
                    .thenApply(total -> Outcome.update("total", total)));
  }
}
