/**
 * One node: it assembles the other packages, keeps its lease, runs their loops for the triggers
 * that its owner group holds, and stops them.
 */
@NullMarked
package io.afterword.core.internal.engine;

import org.jspecify.annotations.NullMarked;
