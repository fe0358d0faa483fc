/**
 * What a database must provide, and the {@code Database} that joins it to a pool. Each database
 * implements it in a package of its own.
 */
@NullMarked
package io.afterword.core.internal.dialect;

import org.jspecify.annotations.NullMarked;
