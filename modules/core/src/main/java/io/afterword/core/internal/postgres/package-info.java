/** PostgreSQL's own SQL: its hooks, its catalogue, and access to users' rows. */
@NullMarked
package io.afterword.core.internal.postgres;

import org.jspecify.annotations.NullMarked;
