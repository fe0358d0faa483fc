/** The operator's controls, and the work that a running engine does for them. */
@NullMarked
package io.afterword.core.internal.operations;

import org.jspecify.annotations.NullMarked;
