/** A captured change, the notes beside it, its result, and the forms in which they are stored. */
@NullMarked
package io.afterword.core.internal.change;

import org.jspecify.annotations.NullMarked;
