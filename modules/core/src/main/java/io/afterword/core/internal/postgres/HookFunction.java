package io.afterword.core.internal.postgres;

import static io.afterword.core.internal.jdbc.SqlText.commas;
import static io.afterword.core.internal.jdbc.SqlText.numbered;
import static java.util.stream.Collectors.joining;

import io.afterword.Operation;
import io.afterword.core.internal.change.ValueState;
import io.afterword.core.internal.dialect.ChangeEntry;
import io.afterword.core.internal.dialect.HookRules;
import io.afterword.core.internal.dialect.HookText;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.util.Codes;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The body of one hook, in PL/pgSQL. Only values are worked out under an exception handler: one
 * around an insert would take a transaction id for each row.
 */
final class HookFunction implements HookText {
  /** The settings by which a write-back tells the hooks that it is the writer. */
  static final List<String> AUTHOR_SETTINGS =
      List.of("afterword.trigger", "afterword.row", "afterword.depth");

  private static final Pattern VARIABLE = Pattern.compile("\\baw_[a-z_]+");
  private static final Set<String> BYTES = Set.of("aw_old", "aw_new", "aw_value");
  private static final Set<String> TRUTHS =
      Set.of(
          "aw_moved",
          "aw_fire",
          "aw_edited",
          "aw_regrouped",
          "aw_stored",
          "aw_erased",
          "aw_old_cut",
          "aw_new_cut",
          "aw_idle",
          "aw_clear");

  private final Definition definition;
  private final List<String> rows;
  private final StringBuilder sql = new StringBuilder();
  private final Set<String> variables = new LinkedHashSet<>();
  private int indent = 1;

  private HookFunction(Definition definition, Operation operation) {
    this.definition = definition;
    this.rows = new ChangeEntry(this, definition, operation).rows();
  }

  static String after(Operation operation, Definition definition) {
    HookFunction body = new HookFunction(definition, operation);
    HookRules rules = new HookRules(body, definition);
    switch (operation) {
      case INSERT -> rules.insert();
      case UPDATE -> {
        body.guarded("aw_idle", body.isOfNoConcern(), "FALSE");
        body.when("aw_idle IS NOT TRUE", rules::update);
      }
      case DELETE -> rules.delete();
    }
    return body.text("NULL");
  }

  /** The BEFORE UPDATE hook of clear-on-change. */
  static String clear(Definition definition) {
    HookFunction body = new HookFunction(definition, Operation.UPDATE);
    body.guarded("aw_clear", new HookRules(body, definition).clearsResults(), "FALSE");
    body.when("aw_clear", () -> definition.writes().forEach(body::clear));
    return body.text(NEW);
  }

  @Override
  public void scope(Runnable body) {
    body.run();
  }

  @Override
  public void when(String condition, Runnable body) {
    line("IF (" + condition + ") THEN");
    indent++;
    body.run();
    indent--;
    line("END IF;");
  }

  @Override
  public void set(String variable, String value) {
    variables.add(variable);
    line(variable + " := " + value + ";");
  }

  /** A session keeps its plan after a column's type is altered, so a second try plans anew. */
  @Override
  public void guarded(String variable, String value, String fallback) {
    variables.add(variable);
    line("BEGIN " + variable + " := " + value + ";");
    line("EXCEPTION WHEN OTHERS THEN BEGIN " + plannedAnew(variable, value));
    line("  EXCEPTION WHEN OTHERS THEN " + variable + " := " + fallback + "; END; END;");
  }

  @Override
  public String same(String one, String other) {
    return "(" + one + " IS NOT DISTINCT FROM " + other + ")";
  }

  @Override
  public String choose(String condition, String then, String otherwise) {
    return "CASE WHEN %s THEN %s ELSE %s END".formatted(condition, then, otherwise);
  }

  @Override
  public String orElse(String value, String ifNull) {
    return "COALESCE(%s, %s)".formatted(value, ifNull);
  }

  @Override
  public String remainder(String value, int divisor) {
    return value + " % " + divisor;
  }

  @Override
  public Author author() {
    List<String> parts =
        AUTHOR_SETTINGS.stream()
            .map("NULLIF(current_setting('%s', TRUE), '')::int8"::formatted)
            .toList();
    // What a trigger of the user's writes during a column update, to any row, is not that update.
    String direct = "pg_trigger_depth() = 1 OR " + parts.get(1) + " IS NOT NULL";
    return new Author("(" + choose(direct, parts.get(0), "NULL") + ")", parts.get(1), parts.get(2));
  }

  @Override
  public String differs(List<Column> columns) {
    return ValueSql.differs(OLD, NEW, columns);
  }

  @Override
  public String keyHash(String row) {
    return ValueSql.keyHash(row, definition);
  }

  @Override
  public String orderHash(String row, SqlExpression orderBy) {
    return ValueSql.orderHash(row, definition, orderBy);
  }

  @Override
  public String priority(String value) {
    return ValueSql.priority(value);
  }

  @Override
  public String image(String row, List<Column> columns) {
    return ValueSql.image(row, columns);
  }

  @Override
  public String size(String row, List<Column> columns) {
    return ValueSql.size(row, columns);
  }

  @Override
  public String detail(String text) {
    return ValueSql.utf8(PostgresDialect.text(text));
  }

  @Override
  public void checkStored() {
    set("aw_stored", "TRUE");
  }

  @Override
  public void insert(Map<String, Object> values) {
    set("aw_id", "afterword_next_id()");
    line(
        "INSERT INTO afterword_outbox (id, captured_at, "
            + String.join(", ", values.keySet())
            + ")");
    line(
        "  VALUES (aw_id, %s, %s);"
            .formatted(PostgresDialect.NOW, commas(List.copyOf(values.values()), String::valueOf)));
  }

  @Override
  public void keepValues(String row, String keyHash) {
    List<Column> columns = definition.captured();
    variables.add("aw_value");
    for (int i = 0; i < columns.size(); i++) {
      Column column = columns.get(i);
      set("aw_state", String.valueOf(Codes.of(ValueState.KEPT)));
      set("aw_value", "NULL");
      line("BEGIN " + plannedAnew("aw_value", ValueSql.bytes(row, column)));
      line(
          "EXCEPTION WHEN OTHERS THEN BEGIN "
              + plannedAnew(
                  "aw_value", ValueSql.bytesOfWire(ValueSql.anyType(row, column), column)));
      line(
          "  EXCEPTION WHEN undefined_column THEN aw_state := %s; WHEN OTHERS THEN aw_state := %s; END; END;"
              .formatted(Codes.of(ValueState.ABSENT), Codes.of(ValueState.UNREADABLE)));
      line(
          "INSERT INTO afterword_value (trigger_id, outbox_id, is_old, position, key_hash, state, content)");
      line(
          "  VALUES (%s, aw_id, %s, %s, %s, aw_state, aw_value) ON CONFLICT DO NOTHING;"
              .formatted(definition.mailboxIds().trigger(), row.equals(OLD), i, keyHash));
    }
  }

  /** The column may have been renamed since, or made NOT NULL. */
  private void clear(Column column) {
    String nullable =
        "EXISTS (SELECT 1 FROM pg_attribute WHERE attrelid = TG_RELID AND attname = %s AND NOT attnotnull)";
    when(
        nullable.formatted(PostgresDialect.text(column.name())),
        () -> line("BEGIN " + column.in(NEW) + " := NULL; EXCEPTION WHEN OTHERS THEN NULL; END;"));
  }

  /** Most updates are the trigger's own, or touch none of its columns. */
  private String isOfNoConcern() {
    String own =
        "%s = %s AND %s IS NULL AND NOT (%s AND %s)"
            .formatted(
                author().trigger(),
                definition.mailboxIds().trigger(),
                author().row(),
                differs(definition.watchedInOwnWrites()),
                differs(definition.writes()));
    List<Column> compared =
        Stream.of(
                definition.table().key(),
                definition.orderedBy(),
                definition.watch(),
                definition.writes())
            .flatMap(List::stream)
            .distinct()
            .toList();
    return definition.when() == null ? own + " OR NOT (" + differs(compared) + ")" : own;
  }

  /** Such a query sees no variable, so it is given those that it names, and the rows. */
  private String plannedAnew(String variable, String value) {
    List<String> given = new ArrayList<>(rows);
    VARIABLE
        .matcher(value)
        .results()
        .map(MatchResult::group)
        .filter(variables::contains)
        .distinct()
        .forEach(given::add);
    String from =
        numbered(
            given.size(),
            i ->
                (i < rows.size() ? "(SELECT ($%s).*) %s" : "(SELECT $%1$s AS %2$s) %2$s_row")
                    .formatted(i + 1, given.get(i)));
    return "EXECUTE %s INTO %s USING %s;"
        .formatted(
            PostgresDialect.text("SELECT " + value + " FROM " + from),
            variable,
            String.join(", ", given));
  }

  private void line(String text) {
    sql.append("  ".repeat(indent)).append(text).append('\n');
  }

  private String text(String result) {
    String declarations =
        variables.stream()
            .map(
                name ->
                    " "
                        + name
                        + (BYTES.contains(name)
                            ? " BYTEA;"
                            : TRUTHS.contains(name) ? " BOOLEAN;" : " BIGINT;"))
            .collect(joining());
    return "DECLARE" + declarations + "\nBEGIN\n" + sql + "  RETURN " + result + ";\nEND";
  }
}
