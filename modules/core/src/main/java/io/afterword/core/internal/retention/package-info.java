/** Prunes history, images, notes and queues to their limits. */
@NullMarked
package io.afterword.core.internal.retention;

import org.jspecify.annotations.NullMarked;
