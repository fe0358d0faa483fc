/**
 * A mailbox's logic, free of Akka, and the {@code ChangeSource} that it reads. The journal owns the
 * truth about accepted changes, and the run and waiting tables about what became of them. A crash
 * before the journal write leaves the outbox as it was. After it, recovery deletes the outbox rows
 * again and resumes every change that has neither a run nor a waiting row.
 */
@NullMarked
package io.afterword.core.internal.mailbox;

import org.jspecify.annotations.NullMarked;
