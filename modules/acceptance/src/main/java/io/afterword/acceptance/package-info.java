/** Judges the promises from outside: by the application's tables and the service's own call log. */
@NullMarked
package io.afterword.acceptance;

import org.jspecify.annotations.NullMarked;
