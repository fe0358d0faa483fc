package io.afterword.examples.messaging;

import static java.util.Objects.requireNonNull;

import io.afterword.Change;
import io.afterword.Row;
import io.afterword.core.Afterword;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.Run;
import io.afterword.fixtures.TestDatabase;
import io.afterword.messaging.Step;
import io.afterword.messaging.StepContext;
import io.afterword.messaging.SystemUser;
import io.afterword.messaging.Workflow;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Each uploaded document is classified, flagged and checked for duplicates, in one commit. */
final class Uploads {
  private static final long LARGE_BYTES = 10 << 20;

  record Document(long id, String name, String mimeType, long bytes, String checksum) {}

  private Uploads() {}

  /** Creates the tables, and an engine that handles nothing until it is asked to. */
  static Afterword start(TestDatabase database) {
    database.execute(
        """
        CREATE TABLE documents (
          id BIGINT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(80) NOT NULL, mime_type VARCHAR(80) NOT NULL,
          bytes BIGINT NOT NULL, checksum VARCHAR(64) NOT NULL, deleted BOOLEAN NOT NULL DEFAULT FALSE,
          kind VARCHAR(20), duplicate_of BIGINT, updated_by VARCHAR(20), KEY (checksum))
        """);
    database.execute(
        "CREATE TABLE tags (document BIGINT, tag VARCHAR(20), created_by VARCHAR(20), PRIMARY KEY (document, tag))");
    Workflow<Document> intake =
        Workflow.of("classify", Uploads::classify)
            .then("review", Uploads::flagForReview)
            .then("size", Uploads::flagLarge)
            .then("duplicate", Uploads::findOriginal)
            .as(SystemUser.of("system"));

    return Afterword.builder(database.dataSource())
        .trigger(Trigger.named("intake", Document.class).table("documents").handle(intake))
        .settings(TriggerSettings.defaults().orderBy("NEW.checksum").manual(true))
        .start();
  }

  static void run(TestDatabase database) {
    try (Afterword afterword = start(database)) {
      database.execute(
          """
          INSERT INTO documents (name, mime_type, bytes, checksum, deleted) VALUES
            ('withdrawn.pdf', 'application/pdf', 48000, 'a1f3', TRUE),
            ('Invoice-1001.pdf', 'application/pdf', 48000, 'a1f3', FALSE),
            ('scan.pdf', 'application/pdf', 48000, 'a1f3', FALSE),
            ('lease-contract.odt', 'application/vnd.oasis.opendocument.text', 91000, '77be', FALSE),
            ('site.png', 'image/png', 26000000, '0c9d', FALSE)
          """);
      System.out.println("Handled " + afterword.drain(Demo.PATIENCE) + " uploads on request.");
      for (Run run :
          afterword.operations().history().runs("intake", Filter.all(), null, 10).items()) {
        System.out.println(run.key() + ": " + run.summary());
      }
    }

    Demo.show(database, "SELECT id, name, kind, duplicate_of, updated_by FROM documents");
    Demo.show(
        database, "SELECT document, GROUP_CONCAT(tag ORDER BY tag) FROM tags GROUP BY document");
  }

  private static Step.Result classify(Change<Document> change, StepContext database)
      throws SQLException {
    String name = change.row().name().toLowerCase(Locale.ROOT);
    String kind =
        Stream.of("invoice", "contract")
            .filter(name::contains)
            .findFirst()
            .orElse(change.row().mimeType().startsWith("image/") ? "image" : "other");
    database.update(Map.of("kind", kind));
    return tag(change, database, kind);
  }

  /** Reads what the step before it wrote. */
  private static Step.Result flagForReview(Change<Document> change, StepContext database)
      throws SQLException {
    String query = "SELECT 1 FROM documents WHERE id = ? AND kind IN ('invoice', 'contract')";
    return database.query(query, change.row().id()).isEmpty()
        ? Step.skipped("not needed")
        : tag(change, database, "review");
  }

  private static Step.Result flagLarge(Change<Document> change, StepContext database)
      throws SQLException {
    return change.row().bytes() > LARGE_BYTES
        ? tag(change, database, "large")
        : Step.skipped("small");
  }

  /**
   * Uploads of one checksum are handled one at a time, so the oldest is the one handled first. Ids
   * alone would not do: a lower one can commit later.
   */
  private static Step.Result findOriginal(Change<Document> change, StepContext database)
      throws SQLException {
    List<Row> originals =
        database.query(
            """
            SELECT id FROM documents WHERE checksum = ? AND id <> ? AND NOT deleted AND kind IS NOT NULL
            ORDER BY duplicate_of IS NOT NULL, id LIMIT 1
            """,
            change.row().checksum(),
            change.row().id());
    if (originals.isEmpty()) {
      return Step.skipped("new content");
    }
    database.update(Map.of("duplicate_of", requireNonNull(originals.get(0).get("id"))));
    return tag(change, database, "duplicate");
  }

  private static Step.Result tag(Change<Document> change, StepContext database, String tag)
      throws SQLException {
    database.insert("tags", Map.of("document", change.row().id(), "tag", tag));
    return Step.done("tagged " + tag);
  }
}
