/** What a database must provide. Each database implements it in a package of its own. */
@NullMarked
package io.afterword.core.internal.dialect;

import org.jspecify.annotations.NullMarked;
