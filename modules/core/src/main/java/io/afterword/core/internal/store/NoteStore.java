package io.afterword.core.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;

import io.afterword.core.internal.change.Note;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Codes;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The notes. They lie in the outbox, to share its ids: lane is minus the key hash, line the
 * trigger's id, operation the fact, key_hash the other key's hash, and new_image the detail.
 */
public record NoteStore(Dialect dialect) {
  /** For more keys than this, it pays to ask first whether there is any note at all. */
  private static final int FEW_KEYS = 10;

  /** The rows of one trigger's notes, for {@link TriggerRemoval}. */
  static final String OF_TRIGGER = "lane < 0 AND line = ?";

  private static final String SELECT =
      "SELECT lane, id, operation, key_hash, new_image FROM afterword_outbox {index PRIMARY} ";

  /** The statement that notes a change of ordering, or also of the hashes of keys. */
  public String reordering(int trigger, boolean rehashed) {
    return ofTrigger(trigger, Note.Fact.REORDERED, rehashed ? "key" : null);
  }

  /** The id of the latest such note; 0 if there is none. */
  public long latestReordering(Session session, int trigger, boolean rehashed) throws SQLException {
    String sql =
        "SELECT MAX(id) FROM afterword_outbox {index PRIMARY} WHERE lane = ? AND operation = %s AND (? OR new_image IS NOT NULL)";
    return session.number(dialect.statement(sql, Note.Fact.REORDERED), -trigger, !rehashed);
  }

  /** Whether the key's type or collation has ever been altered. Its note is kept for good. */
  public boolean hasBeenRehashed(Session session, int trigger) throws SQLException {
    return latestReordering(session, trigger, true) != 0;
  }

  /**
   * Stands for the column in a gap in which rows may have left or moved, and no edit was missed.
   */
  public static final String NO_COLUMN = "";

  /** The statement that notes a gap in the capture of a column's edits, or with null of all. */
  public String gap(int trigger, @Nullable String column) {
    return ofTrigger(trigger, Note.Fact.GAP, column);
  }

  private String ofTrigger(int trigger, Note.Fact fact, @Nullable String text) {
    String detail = text == null ? "NULL" : dialect.literal(text.getBytes(UTF_8));
    return "INSERT INTO afterword_outbox (lane, line, operation, new_image) VALUES (-%1$s, %1$s, %2$s, %3$s)"
        .formatted(trigger, Codes.of(fact), detail);
  }

  /** A trigger's notes of gaps, which are kept while an earlier change is pending. */
  public List<Note> gaps(Session session, int trigger) throws SQLException {
    long key = trigger;
    return of(session, List.of(key), "operation = " + Codes.of(Note.Fact.GAP))
        .getOrDefault(key, List.of());
  }

  /** The notes of each of these keys that has any after an id, oldest first. */
  public Map<Long, List<Note>> after(Session session, Collection<Long> keyHashes, long id)
      throws SQLException {
    return of(session, keyHashes, "id > " + id);
  }

  /**
   * The same for all the notes of rows that moved to these keys or away from them.
   *
   * @param regrouping whether to add the deletes and regroupings, which an ordering key must heed
   */
  public Map<Long, List<Note>> movements(
      Session session, Collection<Long> keyHashes, boolean regrouping) throws SQLException {
    String wider =
        "(key_hash <> 0 OR operation IN (%s, %s))"
            .formatted(Codes.of(Note.Fact.LEFT), Codes.of(Note.Fact.REGROUPED));
    return of(session, keyHashes, regrouping ? wider : "key_hash <> 0");
  }

  /** A page of a trigger's notes, in the order of the table, after one of them. */
  public List<Note> page(Session session, int trigger, @Nullable Note after, int limit)
      throws SQLException {
    long lane = after == null ? Long.MIN_VALUE + 1 : -after.keyHash();
    String sql =
        SELECT
            + "WHERE lane >= ? AND lane < 0 AND (lane > ? OR id > ?) AND line = ? ORDER BY lane, id LIMIT ?";
    return session.query(
        dialect.statement(sql),
        NoteStore::note,
        lane,
        lane,
        after == null ? 0 : after.id(),
        trigger,
        limit);
  }

  public void delete(Session session, List<Note> notes) throws SQLException {
    session.updateEach("DELETE FROM afterword_outbox WHERE lane = ? AND id = ?", addresses(notes));
  }

  /** Removes a key's image from the notes of the rows that moved to it. */
  public void forget(Session session, int trigger, long keyHash) throws SQLException {
    String select = dialect.statement(SELECT + "WHERE lane < 0 AND line = ? AND key_hash = ?");
    session.updateEach(
        "UPDATE afterword_outbox SET new_image = NULL WHERE lane = ? AND id = ?",
        addresses(session.query(select, NoteStore::note, trigger, keyHash)));
  }

  private Map<Long, List<Note>> of(Session session, Collection<Long> keyHashes, String condition)
      throws SQLException {
    if (keyHashes.isEmpty() || (keyHashes.size() > FEW_KEYS && isEmpty(session))) {
      return Map.of();
    }

    String sql = SELECT + "WHERE %s AND %s ORDER BY lane, id";
    return session
        .query(dialect.statement(sql, ofKeys(keyHashes), condition), NoteStore::note)
        .stream()
        .collect(groupingBy(Note::keyHash));
  }

  /**
   * A condition for these keys' notes. Lane 0, which a key that could not be hashed would name, is
   * no note.
   */
  static String ofKeys(Collection<Long> keyHashes) {
    return "lane IN "
        + Session.list(keyHashes.stream().map(hash -> -hash).toList())
        + " AND lane < 0";
  }

  /** SQL that is false only if these keys have no note. */
  String mayHave(Set<Long> keyHashes) {
    return keyHashes.isEmpty()
        ? "FALSE"
        : dialect.statement(
            "EXISTS (SELECT 1 FROM afterword_outbox {index PRIMARY} WHERE %s)",
            keyHashes.size() > FEW_KEYS ? "lane < 0" : ofKeys(keyHashes));
  }

  private boolean isEmpty(Session session) throws SQLException {
    String sql = "SELECT lane FROM afterword_outbox {index PRIMARY} WHERE lane < 0 LIMIT 1";
    return session.number(dialect.statement(sql)) == 0;
  }

  private static List<List<Long>> addresses(List<Note> notes) {
    return notes.stream().map(note -> List.of(-note.keyHash(), note.id())).toList();
  }

  private static Note note(ResultSet row) throws SQLException {
    return new Note(
        -row.getLong(1),
        row.getLong(2),
        Codes.read(Note.Fact.class, row.getInt(3)),
        row.getLong(4),
        row.getBytes(5));
  }
}
