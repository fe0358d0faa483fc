package io.afterword.core.operations;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Change;
import io.afterword.Origin;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.Db;
import io.afterword.core.Operations;
import io.afterword.core.StoredRuns;
import io.afterword.core.Trigger;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ForgetTest extends OperationsCase {
  private static final String MARKER = "zebra";

  @Test
  void leavesNoTraceOfTheRowInAnyTable() {
    db.execute(
        "CREATE TABLE people (mail VARCHAR(40) PRIMARY KEY, bio VARCHAR(40), tag VARCHAR(40))");
    Trigger<Row> tagger =
        Trigger.named("tag").table("people").watch("bio").writes("tag").repeatable(true);
    AfterwordBuilder builder =
        builder()
            .trigger(tagger.handle(this::echo))
            .trigger(Trigger.named("greet").table("people").columns("bio").handle(this::greet))
            .settings("greet", settings().orderBy("NEW.bio"));
    start(builder);
    Operations operations = operations();
    String mail = MARKER + "@example.com";
    db.execute("INSERT INTO people VALUES ('kept@example.com', 'fine', NULL)");
    db.execute("INSERT INTO people VALUES ('old@example.com', 'early', NULL)");
    drain();
    db.execute("UPDATE people SET mail = ? WHERE bio = 'early'", mail);
    drain();
    setBio(mail, "done");
    finish(JobRequest.replay("tag", ALL.key(mail)));
    finish(JobRequest.backfill("tag").asDryRun());
    db.execute("DELETE FROM people WHERE mail = ?", mail);
    db.execute("INSERT INTO people VALUES (?, ?, NULL)", mail, MARKER + " dead");
    drain();
    setBio(mail, "retry");
    setBio(mail, "behind");
    operations.triggers().pause("tag");
    db.execute("UPDATE people SET mail = 'new@example.com', bio = 'anon' WHERE mail = ?", mail);
    drain();
    eventually(
        () ->
            assertThat(tablesWith(MARKER))
                .containsExactlyInAnyOrder(
                    "outbox",
                    "journal",
                    "waiting",
                    "run",
                    "attempt",
                    "job",
                    "difference",
                    "holdup"));

    Erasure erasure = operations.history().forget("people", mail);

    assertThat(erasure.triggers()).containsExactly("greet", "tag");
    assertThat(erasure.discarded()).isEqualTo(3);
    assertThat(tablesWith(MARKER)).isSubsetOf("holdup");
    eventually(() -> assertThat(tablesWith(MARKER)).isEmpty());
    assertThat(engine.health().toString()).doesNotContain(MARKER);
    operations.triggers().resume("tag");
    advance(Duration.ofSeconds(5));
    assertThat(count("people WHERE tag = 'anon'")).isOne();
    engine.close();
    start(builder);
    advance(Duration.ofMinutes(20));
    assertThat(tablesWith(MARKER)).isEmpty();
    assertThat(operations.history().timeline("tag", "kept@example.com").entries())
        .extracting(entry -> entry.after().get("bio"))
        .containsExactly("fine");
  }

  @Test
  void reachesChangesThatNoEngineHasTaken() {
    install(sums().columns("note").handle(this::add));
    db.execute("INSERT INTO sums (id, a, b, note) VALUES (1, 1, 1, ?), (2, 2, 2, '')", MARKER);
    assertThat(tablesWith(MARKER)).containsExactly("outbox");

    assertThat(operations().history().forget("SUMS", 1).discarded()).isOne();
    assertThat(tablesWith(MARKER)).isEmpty();
    assertThat(status().pending()).isOne();
  }

  private Outcome echo(Change<Row> change) {
    String bio = change.row().get("bio", String.class);
    if (bio.endsWith("retry")) {
      throw new IllegalStateException(bio);
    }
    return bio.endsWith("dead") ? Outcome.fail(bio) : Outcome.update("tag", bio).withSummary(bio);
  }

  private Outcome greet(Change<Row> change) {
    return Outcome.done().withSummary("Hello " + change.row().get("bio"));
  }

  private void setBio(String mail, String bio) {
    db.execute("UPDATE people SET bio = ? WHERE mail = ?", MARKER + " " + bio, mail);
    drain();
  }

  /** Searches every value of every one of our tables, as text and as bytes. */
  private List<String> tablesWith(String text) {
    List<String> tables =
        db.strings(
            "SELECT LOWER(table_name) FROM information_schema.tables WHERE LOWER(table_name) LIKE 'afterword%'"
                + (kind == Db.H2 ? "" : " AND table_schema = '" + db.name() + "'"));
    assertThat(tables).hasSizeGreaterThan(15);
    return tables.stream()
        .filter(table -> contents(table).contains(text))
        .map(table -> table.substring("afterword_".length()))
        .toList();
  }

  private String contents(String table) {
    StringBuilder all = new StringBuilder();
    try (Connection connection = db.dataSource().getConnection();
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery("SELECT * FROM " + table)) {
      while (rows.next()) {
        for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
          Object value = rows.getObject(i);
          boolean binary = value instanceof byte[] || value instanceof java.sql.Blob;
          all.append(binary ? new String(rows.getBytes(i), UTF_8) : rows.getString(i));
        }
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    return all.toString();
  }

  @Test
  void aReplayThatIsUnderWayKeepsNoCopy() {
    start(repeatable().columns("note").handle(this::add));
    insertRange(1, 3000);
    db.execute("INSERT INTO sums (id, a, b, note) VALUES (0, 1, 1, ?)", MARKER);
    drain();
    Job job = operations().jobs().start(JobRequest.replay("sum", ALL));
    eventually(() -> assertThat(calls(Origin.REPLAY)).isNotEmpty());

    operations().history().forget("sums", 0);
    finish(job);

    assertThat(tablesWith(MARKER)).isEmpty();
    assertThat(StoredRuns.of(db))
        .filteredOn(run -> run.origin() == Origin.REPLAY && !run.rowKey().matches("0?"))
        .hasSize(3000);
  }

  @Test
  void worksWhileTheTriggerNoLongerFitsItsTable() {
    start(sums().handle(change -> add(change).withSummary(MARKER)));
    insert(1, 1, 1);
    drain();
    engine.close();
    db.execute("ALTER TABLE sums RENAME COLUMN b TO c");

    assertThat(operations().history().timeline("sum", 1).entries())
        .singleElement()
        .satisfies(entry -> assertThat(entry.run().written()).isEqualTo(Map.of("total", "2")));
    operations().history().forget("sums", 1);

    assertThat(tablesWith(MARKER)).isEmpty();
  }

  @Test
  void theShortenedFormOfALongKeyIsRefused() {
    db.execute("CREATE TABLE pages (url VARCHAR(300) PRIMARY KEY)");
    start(Trigger.named("page").table("pages").handle(change -> Outcome.done()));
    db.execute("INSERT INTO pages VALUES (?)", MARKER.repeat(50));
    drain();
    String shown = operations().history().runs("page", ALL, null, 1).items().get(0).key();

    assertThatThrownBy(() -> operations().history().forget("pages", shown))
        .hasMessageContaining("whole key");
    operations().history().forget("pages", MARKER.repeat(50));
    assertThat(tablesWith(MARKER)).isEmpty();
  }
}
