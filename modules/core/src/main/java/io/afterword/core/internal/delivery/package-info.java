/**
 * Takes the first change of a line to its end. Read {@code Courier} first: it passes a change by
 * the Schedule, through the Gate to its handler, and on to the Committer.
 */
@NullMarked
package io.afterword.core.internal.delivery;

import org.jspecify.annotations.NullMarked;
