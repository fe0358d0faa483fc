/** The subjects and results of {@link io.afterword.core.Operations}. */
@NullMarked
package io.afterword.core.operations;

import org.jspecify.annotations.NullMarked;
