/**
 * One node: it keeps its lease, polls the outbox, and runs the triggers that its owner group holds.
 */
@NullMarked
package io.afterword.core.internal.engine;

import org.jspecify.annotations.NullMarked;
