/** Prunes history, images and notes to their limits. */
@NullMarked
package io.afterword.core.internal.retention;

import org.jspecify.annotations.NullMarked;
