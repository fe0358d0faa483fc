/** Plain helpers that know nothing of triggers. */
@NullMarked
package io.afterword.core.internal.util;

import org.jspecify.annotations.NullMarked;
