/** Knows what holds work up on this node, and says so in the log. */
@NullMarked
package io.afterword.core.internal.holdup;

import org.jspecify.annotations.NullMarked;
