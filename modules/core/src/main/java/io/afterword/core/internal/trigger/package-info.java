/** A user's trigger, bound to its table, its handler and its settings. */
@NullMarked
package io.afterword.core.internal.trigger;

import org.jspecify.annotations.NullMarked;
