/** H2's own SQL, and the Java trigger that captures changes there. */
@NullMarked
package io.afterword.core.internal.h2;

import org.jspecify.annotations.NullMarked;
