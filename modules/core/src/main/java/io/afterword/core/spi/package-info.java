/** What Afterword's other modules need from the engine. Applications do not use it. */
@NullMarked
package io.afterword.core.spi;

import org.jspecify.annotations.NullMarked;
