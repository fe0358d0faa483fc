package io.afterword.dashboard;

import static org.awaitility.Awaitility.await;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Afterword;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import java.util.Locale;
import org.awaitility.core.ConditionFactory;

/** A table and a running engine whose trigger "shout" refuses notes that begin with "bad". */
final class Shop implements AutoCloseable {
  final TestDatabase db;
  final Metrics metrics;
  final Afterword engine;
  volatile boolean mended;
  volatile String callbackToken;

  Shop(TestDatabase db) {
    this.db = db;
    db.execute(
        "CREATE TABLE notes (id BIGINT PRIMARY KEY, note VARCHAR(3000), loud VARCHAR(3000))");
    metrics = new Metrics(db.dataSource());
    engine =
        Afterword.builder(db.dataSource())
            .trigger(
                Trigger.named("shout")
                    .table("notes")
                    .watch("note")
                    .writes("loud")
                    .repeatable(true)
                    .handle(this::shout))
            .settings(TriggerSettings.defaults().attempts(2).minBackoff(Duration.ofMillis(1)))
            .listener(metrics)
            .start();
  }

  static ConditionFactory soon() {
    return await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(50));
  }

  DashboardBuilder dashboard() {
    return Dashboard.builder(db.dataSource()).engine(engine).metrics(metrics).port(0);
  }

  void insert(long id, String note) {
    db.execute("INSERT INTO notes (id, note) VALUES (?, ?)", id, note);
  }

  /** Inserts a row, and waits until its change has ended. */
  void handle(long id, String note) {
    insert(id, note);
    soon().until(() -> engine.operations().history().await("shout", Duration.ofSeconds(10), id));
  }

  String loud(long id) {
    return db.strings("SELECT loud FROM notes WHERE id = ?", id).get(0);
  }

  private Outcome shout(Change<Row> change) throws Exception {
    String note = change.row().get("note", String.class);
    if (note.equals("unreachable")) {
      return Outcome.unavailable("nobody answers");
    } else if (note.equals("ask first")) {
      change.step("ask", String.class, key -> "<b>asked</b>");
      callbackToken = change.callbackToken();
      return change
          .callback()
          .map(Outcome::fail)
          .orElse(Outcome.awaitCallback(Duration.ofHours(1)));
    } else if (note.startsWith("bad") && !mended) {
      throw new IllegalStateException("Cannot shout " + note);
    }
    return Outcome.update("loud", note.toUpperCase(Locale.ROOT)).withSummary("Shouted " + note);
  }

  @Override
  public void close() {
    metrics.close();
    engine.close();
    db.close();
  }
}
