package io.afterword.webhook;

import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * A handler that is SQL alone. Its statements run in order, in the transaction that records the
 * change's run, so they take effect exactly once.
 *
 * <pre>{@code
 * SqlHandler.of("CALL book_order({{id}}, {{total}})")
 * }</pre>
 */
public final class SqlHandler implements Handler<Row>, ColumnUse {
  private final WriteBack writeBack;

  private SqlHandler(WriteBack writeBack) {
    this.writeBack = writeBack;
  }

  public static SqlHandler of(String... statements) {
    return of(List.of(statements));
  }

  /**
   * Takes one statement per string.
   *
   * @throws InvalidSettingException if there is none, or a placeholder is wrong
   */
  public static SqlHandler of(List<String> statements) {
    if (statements.isEmpty()) {
      throw new InvalidSettingException(SqlStatement.SETTING, "expected a statement, found none");
    }
    List<SqlStatement> parsed = new ArrayList<>();
    for (String sql : statements) {
      SqlStatement statement = SqlStatement.parse(parsed.size() + 1, sql);
      if (!statement.template().withoutReply(SqlStatement.SETTING).readsChangeAlone()) {
        throw new InvalidSettingException(
            SqlStatement.SETTING, "only a webhook has lookups, steps and a callback");
      }
      parsed.add(statement);
    }
    return new SqlHandler(new WriteBack(List.of(), parsed));
  }

  @Override
  public Outcome handle(Change<Row> change) {
    return EarlyOutcome.caught(() -> writeBack.outcome(TemplateValues.of(change)));
  }

  @Override
  public Set<String> reads() {
    return Placeholder.columns(writeBack.templates());
  }

  @Override
  public Set<String> writes() {
    return Set.of();
  }
}
