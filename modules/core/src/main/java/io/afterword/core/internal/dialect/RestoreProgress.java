package io.afterword.core.internal.dialect;

/**
 * How far a dump has been loaded, as far as another session can see.
 *
 * @param schema a value that changes whenever a table or a trigger is dropped or made, or the
 *     engines' own rows are loaded
 * @param loading whether a table is being filled
 * @param looksComplete whether every table has been replaced, and hooks are back
 */
public record RestoreProgress(String schema, boolean loading, boolean looksComplete) {}
