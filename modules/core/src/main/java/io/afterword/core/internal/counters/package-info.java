/** Counts what this node does, and publishes it for other processes. */
@NullMarked
package io.afterword.core.internal.counters;

import org.jspecify.annotations.NullMarked;
