/** A buggy handler writes wrong values, a dry run shows the difference, and a replay repairs. */
@NullMarked
package io.afterword.examples.replay;

import org.jspecify.annotations.NullMarked;
