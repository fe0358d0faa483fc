/**
 * Commits how a change ends: its effects in the user's tables, together with its run. An {@code
 * Ending} under the rule for results gives a {@code Verdict}, which {@code WriteBack} carries out.
 */
@NullMarked
package io.afterword.core.internal.writeback;

import org.jspecify.annotations.NullMarked;
