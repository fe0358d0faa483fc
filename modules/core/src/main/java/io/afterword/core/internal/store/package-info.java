/**
 * One class for each of our tables, in portable SQL. Every move between them writes its destination
 * first: outbox, then journal, then waiting or run.
 */
@NullMarked
package io.afterword.core.internal.store;

import org.jspecify.annotations.NullMarked;
