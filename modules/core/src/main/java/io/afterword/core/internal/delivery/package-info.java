/**
 * Takes the first change of an order group to its end. Read {@code Pipeline} first: it passes a
 * change by the Schedule, through the Gate to its handler, and on to the Committer.
 */
@NullMarked
package io.afterword.core.internal.delivery;

import org.jspecify.annotations.NullMarked;
