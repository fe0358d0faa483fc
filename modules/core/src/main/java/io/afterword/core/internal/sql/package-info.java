/** Connections, transactions, and the line between portable SQL and each database's own. */
@NullMarked
package io.afterword.core.internal.sql;

import org.jspecify.annotations.NullMarked;
