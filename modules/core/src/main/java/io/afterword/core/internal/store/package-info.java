/**
 * All SQL on our tables, in one store for each; callers give values, never SQL. Every move between
 * the tables writes its destination first: outbox, then journal, then waiting or run. {@link
 * io.afterword.core.internal.store.PendingChanges} alone searches them in that order.
 */
@NullMarked
package io.afterword.core.internal.store;

import org.jspecify.annotations.NullMarked;
