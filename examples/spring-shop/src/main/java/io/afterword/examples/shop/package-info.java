/** A shop that takes an order at once, and books its shipping afterwards. */
@NullMarked
package io.afterword.examples.shop;

import org.jspecify.annotations.NullMarked;
