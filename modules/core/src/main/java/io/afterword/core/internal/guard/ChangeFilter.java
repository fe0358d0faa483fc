package io.afterword.core.internal.guard;

import static java.util.Objects.requireNonNull;

import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ChangeKind;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.dialect.TableRows;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Layout;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.schema.SqlExpression;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells whether a definition includes a change captured under another, or with columns missing. */
public record ChangeFilter(Definition definition, Dialect dialect, TableRows rows) {

  /**
   * A change with its values as they were captured.
   *
   * @param before null unless it is an update of a writer's
   */
  public record Facts(
      Captured change, Layout.Firing firing, RowKey key, Row row, @Nullable Row before) {}

  /**
   * Why a change is not to be called, and whether the facts settle it.
   *
   * @param missesRow whether the write that fires this definition may have fired no hook
   */
  public record Objection(String reason, boolean certain, boolean missesRow) {}

  public ChangeFilter(Definition definition, Dialect dialect) {
    this(definition, dialect, dialect.rows(definition));
  }

  /** The objection that needs none of the change's values. */
  public Optional<Objection> toKind(Captured change) {
    if (!definition.fires(change.operation())) {
      return certain("it does not fire on " + change.operation());
    }
    return change.kind() instanceof ChangeKind.Erasure && !definition.isRepeatable()
        ? certain("it is not repeatable")
        : Optional.empty();
  }

  /** Whether the values need no look, since hooks with this rule fire only where ours would. */
  public boolean trusts(Captured change, Layout.Firing firing) {
    return change.isForCurrentRow()
        || (hasOurCondition(firing)
            && (change.operation() != Operation.UPDATE
                || firing.watch().stream().allMatch(this::watches)));
  }

  public Optional<Objection> toValues(Session session, Facts facts) throws SQLException {
    try {
      return dialect.recoverably(session, same -> examine(same, facts));
    } catch (SQLException | IllegalArgumentException e) {
      if (e instanceof SQLException sql && dialect.classify(sql) != Fault.REFUSED) {
        throw sql;
      }
      return doubtful("its when raised an error for this row");
    }
  }

  private Optional<Objection> examine(Session session, Facts facts) throws SQLException {
    if (!matches(session, facts)) {
      List<String> lacking = lacking(facts.row(), facts.before());
      return lacking.isEmpty()
          ? betweenConditions(facts, "the row did not match its when")
          : doubtful(
              "the row does not match its when now, and %s was not captured"
                  .formatted(String.join(", ", lacking)));
    }
    Row before = facts.before();
    if (before == null || hasChanged(facts, before) || mayHaveTurned(session, facts, before)) {
      return Optional.empty();
    } else if (definition.watch().stream().allMatch(column -> facts.row().has(column.name()))) {
      String reason = "no column that it watches changed";
      return isTurn(facts, before) ? betweenConditions(facts, reason) : certain(reason);
    }
    List<String> missed = missed(facts.firing(), facts.row());
    return missed.isEmpty()
        ? Optional.empty()
        : doubtful(
            "column %s was missing from the table, so the update may have changed nothing that it watches"
                .formatted(String.join(", ", missed)));
  }

  private boolean matches(Session session, Facts facts) throws SQLException {
    SqlExpression when = definition.when();
    if (when == null || (hasOurCondition(facts.firing()) && !facts.change().kind().whenFailed())) {
      return true;
    }
    return facts.change().operation() == Operation.DELETE
        ? rows.matches(session, when, facts.key(), null, facts.row())
        : rows.matches(session, when, facts.key(), facts.row(), facts.before());
  }

  /** The watched columns that the hook could not find, for which it captures every update. */
  public static List<String> missed(Layout.Firing firing, Row row) {
    return firing.watch().stream().filter(column -> !row.has(column)).toList();
  }

  private boolean hasChanged(Facts facts, Row before) {
    Row row = facts.row();
    List<String> key = definition.table().key().stream().map(Column::name).toList();
    return row.columns().stream()
        .filter(column -> key.contains(column) || watches(column))
        .anyMatch(column -> !isSame(column, before, row));
  }

  /** An update that makes the condition true fires too. */
  private boolean mayHaveTurned(Session session, Facts facts, Row before) throws SQLException {
    SqlExpression when = definition.when();
    return when != null
        && (!lacking(before, before).isEmpty()
            || !rows.matches(session, when, facts.key(), before, before));
  }

  /** Whether the hook captured an update only because its own condition became true. */
  private static boolean isTurn(Facts facts, Row before) {
    return !facts.firing().when().isBlank()
        && facts.firing().watch().stream().allMatch(column -> isSame(column, before, facts.row()));
  }

  private static boolean isSame(String column, Row before, Row row) {
    return before.has(column)
        && row.has(column)
        && Objects.deepEquals(before.get(column), row.get(column));
  }

  private Optional<Objection> betweenConditions(Facts facts, String reason) {
    boolean missesRow =
        facts.change().isLive()
            && facts.change().operation() != Operation.DELETE
            && definition.fires(Operation.UPDATE);
    return Optional.of(new Objection(reason, true, missesRow));
  }

  /** The condition's columns that a side lacks. */
  private List<String> lacking(Row row, @Nullable Row before) {
    return requireNonNull(definition.when()).references().stream()
        .filter(each -> !(each.old() && before != null ? before : row).has(each.column()))
        .map(SqlExpression.Reference::column)
        .distinct()
        .toList();
  }

  /** "*" also stands for a column that the table has lost since. */
  private boolean watches(String name) {
    Declaration declaration = definition.declaration();
    return definition
        .table()
        .column(name)
        .map(definition.watch()::contains)
        .orElseGet(() -> declaration.watches(name) || declaration.watches(Declaration.ALL));
  }

  private boolean hasOurCondition(Layout.Firing firing) {
    return firing.when().equals(definition.declaration().when());
  }

  private static Optional<Objection> certain(String reason) {
    return Optional.of(new Objection(reason, true, false));
  }

  private static Optional<Objection> doubtful(String reason) {
    return Optional.of(new Objection(reason, false, false));
  }
}
