package io.afterword.core.operations;

import io.afterword.Operation;
import java.util.List;
import java.util.Set;

/**
 * An installed trigger. Absent expressions are empty.
 *
 * @param key the columns of the primary key
 * @param columns the captured columns, key first
 * @param sql the script that creates its database triggers
 */
public record TriggerDefinition(
    String name,
    String table,
    Set<Operation> on,
    List<String> key,
    List<String> columns,
    List<String> watch,
    List<String> writes,
    String when,
    String orderBy,
    String priority,
    int mailboxes,
    boolean repeatable,
    boolean strict,
    boolean clearOnChange,
    String sql) {}
