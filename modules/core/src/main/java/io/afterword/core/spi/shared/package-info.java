/**
 * The plain types and helpers that both the engine and Afterword's other modules use. It imports
 * nothing of the engine. Applications do not use it.
 */
@NullMarked
package io.afterword.core.spi.shared;

import org.jspecify.annotations.NullMarked;
