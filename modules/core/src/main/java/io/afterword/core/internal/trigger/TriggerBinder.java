package io.afterword.core.internal.trigger;

import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.core.RowMapper;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Declaration.Option;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Resolver;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.spi.shared.TableCheck;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Binds one trigger to the live table, at start-up and after the table was altered. */
public record TriggerBinder(Dialect dialect) {

  /** Empty if there is no table to go on with. Otherwise usable only if no problem was reported. */
  public <T> Optional<BoundTrigger<T>> bind(
      Session session,
      Trigger<T> trigger,
      String firstName,
      TriggerSettings settings,
      Consumer<String> problems)
      throws SQLException {
    Optional<Table> found = dialect.catalog().table(session, trigger.table());
    if (found.isEmpty()) {
      problems.accept(
          trigger.table().isEmpty()
              ? "it names no table; call table(...) on it"
              : "table "
                  + trigger.table()
                  + " does not exist, or the account has no rights on it; create it first, or correct the name");
      return Optional.empty();
    }
    Table table = found.get();
    Map<String, Class<?>> types = new LinkedHashMap<>();
    table.columns().forEach(column -> types.put(column.name(), column.kind().javaType()));
    RowMapper.Mapping<T> mapping = trigger.mapper().bind(types, problems);
    Definition definition =
        Resolver.resolve(
            declare(trigger, firstName, settings, table, mapping.columns()), table, problems);
    for (String column : trigger.overwrittenColumns()) {
      if (trigger.writtenColumns().stream().noneMatch(column::equalsIgnoreCase)) {
        problems.accept(
            "overwrites names column %s, which is not among its writes %s; add it there, or leave it out"
                .formatted(column, trigger.writtenColumns()));
      }
    }
    dialect.catalog().checkTable(session, definition, problems);
    checkExpression(session, table, "when", definition.when(), problems);
    checkExpression(session, table, "orderBy", definition.orderBy(), problems);
    checkExpression(session, table, "priority", definition.priority(), problems);
    if (trigger.handler().orElse(null) instanceof TableCheck check) {
      check.checkTable(List.copyOf(table.columns()), problems);
      check.checkQueries(session.connection(), problems);
    }
    Handler<T> missing = change -> Outcome.fail("The trigger has no handler");
    return Optional.of(
        new BoundTrigger<>(
            trigger, trigger.handler().orElse(missing), settings, definition, mapping.function()));
  }

  private static Declaration declare(
      Trigger<?> trigger,
      String firstName,
      TriggerSettings settings,
      Table table,
      List<String> mapped) {
    Set<Option> options = EnumSet.noneOf(Option.class);
    if (trigger.isRepeatable()) {
      options.add(Option.REPEATABLE);
    }
    if (settings.clearOnChange()) {
      options.add(Option.CLEAR_ON_CHANGE);
    }
    if (settings.strict()) {
      options.add(Option.STRICT);
    }
    if (marksOnly(trigger)) {
      options.add(Option.MARKS_ONLY);
    }
    // For an untyped trigger, "*" in watch means the whole table, not just the extra columns.
    List<String> extra = trigger.extraColumns();
    if (mapped.isEmpty() && trigger.watchedColumns().contains(Declaration.ALL)) {
      extra = Stream.concat(Stream.of(Declaration.ALL), extra.stream()).distinct().toList();
    }
    return new Declaration(
        trigger.name(),
        firstName,
        trigger.formerName(),
        table.name(),
        trigger.operations(),
        Stream.concat(mapped.stream(), extra.stream()).toList(),
        trigger.watchedColumns(),
        trigger.writtenColumns(),
        trigger.counter().orElse(""),
        trigger.condition(),
        settings.orderBy().orElse(""),
        settings.priority().orElse(""),
        settings.mailboxes(),
        options,
        trigger.acceptedGaps(),
        List.of());
  }

  /** Whether every written column is one that marks a dead letter's row. */
  private static boolean marksOnly(Trigger<?> trigger) {
    Set<String> marks = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    try {
      trigger.onDeadLetter().ifPresent(mark -> marks.addAll(mark.apply("error").values().keySet()));
    } catch (RuntimeException reportedWhenUsed) {
      return false;
    }
    return !marks.isEmpty() && marks.containsAll(trigger.writtenColumns());
  }

  /** Over two copies of the table, a column without NEW or OLD is ambiguous and so refused. */
  private void checkExpression(
      Session session,
      Table table,
      String setting,
      @Nullable SqlExpression expression,
      Consumer<String> problems)
      throws SQLException {
    if (expression == null) {
      return;
    }
    try {
      session.execute(
          "SELECT 1 FROM %1$s aw_new, %1$s aw_old WHERE %2$s%3$s LIMIT 0"
              .formatted(
                  table.sql(),
                  expression.render(table, "aw_new", "aw_old"),
                  setting.equals("when") ? "" : " IS NULL"));
    } catch (SQLException e) {
      if (dialect.classify(e) == Fault.UNREACHABLE) {
        throw e;
      }
      problems.accept(
          "%s is not valid SQL (%s); name columns as NEW.column or OLD.column"
              .formatted(setting, Texts.line(String.valueOf(e.getMessage()))));
    }
  }
}
