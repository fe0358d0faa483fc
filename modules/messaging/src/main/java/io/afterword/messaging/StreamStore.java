package io.afterword.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Json;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The head row of each stream, which a consumer locks. */
record StreamStore(Schema schema) {
  /** Marks an accepted gap in the column {@code captured}. No signature begins like this. */
  private static final String GAP = "GAP ";

  /**
   * A head row.
   *
   * @param captured the signatures of the columns whose stored values are complete, and the
   *     accepted gaps
   * @param checksum of the objects that were made; empty until the stream has begun
   * @param gap when and why changes may have been missed
   */
  record Head(
      String name,
      String table,
      boolean appendOnly,
      List<@Nullable String> captured,
      String checksum,
      @Nullable String gap) {
    boolean hasBegun() {
      return !checksum.isEmpty();
    }

    List<String> acceptedGaps() {
      return captured.stream()
          .map(String::valueOf)
          .filter(item -> item.startsWith(GAP))
          .map(item -> item.substring(GAP.length()))
          .toList();
    }
  }

  List<Head> all(Session session) throws SQLException {
    return schema.exists(session)
        ? session.query(
            "SELECT name, source, append_only, captured, checksum, gap FROM afterword_streams ORDER BY name",
            row ->
                new Head(
                    row.getString(1),
                    row.getString(2),
                    row.getBoolean(3),
                    Json.read(row.getString(4).getBytes(UTF_8)),
                    row.getString(5),
                    row.getString(6)))
        : List.of();
  }

  Optional<Head> find(Session session, String name) throws SQLException {
    return all(session).stream().filter(head -> head.name().equals(name)).findFirst();
  }

  Head create(Session session, StreamLayout layout) throws SQLException {
    session.update(
        "INSERT INTO afterword_streams VALUES (?, ?, ?, '[]', '', NULL)",
        layout.name(),
        layout.table().name(),
        layout.appendOnly());
    return find(session, layout.name()).orElseThrow();
  }

  void fitted(Session session, StreamLayout layout, String checksum) throws SQLException {
    session.update(
        "UPDATE afterword_streams SET captured = ?, checksum = ? WHERE name = ?",
        Json.write(
            Stream.concat(
                    layout.columns().stream().map(StreamLayout::signature),
                    layout.acceptedGaps().stream().map(GAP::concat))
                .toList()),
        checksum,
        layout.name());
  }

  void noteGap(Session session, String name, String gap) throws SQLException {
    session.update("UPDATE afterword_streams SET gap = ? WHERE name = ?", gap, name);
  }

  /** Waits for a consumer, and keeps others from starting. */
  void end(Session session, String name) throws SQLException {
    session.update("UPDATE afterword_streams SET checksum = '' WHERE name = ?", name);
  }

  void delete(Session session, String name) throws SQLException {
    session.update("DELETE FROM afterword_streams WHERE name = ?", name);
  }

  /** An update counts once. */
  long depth(Session session, String name) throws SQLException {
    return session.number(
        "SELECT COUNT(*) FROM %s WHERE metadata$sign > 0 OR (metadata$sign < 0 AND NOT metadata$paired)"
            .formatted(schema.quote(StreamLayout.changes(name))));
  }

  /** Inserts a row that carries nothing, to wake the task for changes that did not. */
  void wakeTask(Session session, String name) throws SQLException {
    String changes = schema.quote(StreamLayout.changes(name));
    if (session.number("SELECT 1 FROM " + changes + " WHERE metadata$sign <> 0 LIMIT 1") == 1) {
      session.execute("INSERT INTO " + changes + " () VALUES ()");
    }
  }
}
