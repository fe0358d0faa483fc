/**
 * The one rule for results, which docs/guarantees.md states. Read {@code ResultGuard} first. It
 * rests on three kinds of fact: the row's values, the hooks' notes, and the runs.
 */
@NullMarked
package io.afterword.core.internal.guard;

import org.jspecify.annotations.NullMarked;
