/** Starts the engine and operates it. Packages below {@code internal} may change in any release. */
@NullMarked
package io.afterword.core;

import org.jspecify.annotations.NullMarked;
