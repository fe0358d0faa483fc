/**
 * What Afterword's other modules need from the engine, beside the public API. The engine imports
 * only its {@code shared} package. Applications do not use it.
 */
@NullMarked
package io.afterword.core.spi;

import org.jspecify.annotations.NullMarked;
