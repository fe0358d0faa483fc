/** A slow web service adds two numbers, and the sum is written back to their row. */
@NullMarked
package io.afterword.examples.sums;

import org.jspecify.annotations.NullMarked;
