/**
 * Queues, change streams and workflows, made of ordinary tables and triggers. Start at {@link
 * io.afterword.messaging.Messaging}.
 *
 * <p>A queue is a table, and a subscriber an insert trigger on it, so the engine owns each
 * subscriber's progress. A stream has hooks and a table of its own, whose rows are the truth until
 * a consumer's commit deletes them; its task is an insert trigger on that table.
 */
@NullMarked
package io.afterword.messaging;

import org.jspecify.annotations.NullMarked;
