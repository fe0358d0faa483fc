/**
 * How much may run at once: concurrency, rate, the breaker, and shares of memory and connections.
 */
@NullMarked
package io.afterword.core.internal.limit;

import org.jspecify.annotations.NullMarked;
