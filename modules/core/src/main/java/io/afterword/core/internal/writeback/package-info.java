/** Commits how a change ends: its effects in the user's tables, together with its run. */
@NullMarked
package io.afterword.core.internal.writeback;

import org.jspecify.annotations.NullMarked;
