/**
 * How much may run at once: concurrency, rate, the breaker, and the budget that divides a resource.
 */
@NullMarked
package io.afterword.core.internal.limit;

import org.jspecify.annotations.NullMarked;
