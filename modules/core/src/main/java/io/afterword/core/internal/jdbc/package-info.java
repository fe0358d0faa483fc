/** Borrowed connections and the statements that run on them, whatever the database. */
@NullMarked
package io.afterword.core.internal.jdbc;

import org.jspecify.annotations.NullMarked;
