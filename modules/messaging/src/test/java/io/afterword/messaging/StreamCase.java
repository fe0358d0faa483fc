package io.afterword.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** A table {@code t}, and ways to read its stream {@code s}. */
abstract class StreamCase extends MessagingCase {
  static final ChangeStream STREAM = ChangeStream.named("s", "t");
  private static final String ROWS =
      "SELECT CONCAT_WS(' ', metadata$action, IF(metadata$isupdate, 'update', NULL), %s) FROM %s";

  void createStream(String columns) {
    db.execute("CREATE TABLE t (" + columns + ")");
    streams.create(STREAM);
  }

  List<String> peek(String columns) {
    return db.strings(ROWS.formatted(columns, "afterword_stream_s"));
  }

  /** Consumes, and checks that the view showed the same. */
  List<String> consume(String columns) {
    List<String> shown = peek(columns);
    List<String> rows = new ArrayList<>();
    streams.consume("s", connection -> rows.addAll(read(new Sql(connection), columns)));
    assertThat(shown).containsExactlyInAnyOrderElementsOf(rows);
    return rows;
  }

  static List<String> read(Sql session, String columns) throws SQLException {
    return session.strings(ROWS.formatted(columns, "s"));
  }
}
