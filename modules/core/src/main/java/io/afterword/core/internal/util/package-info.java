/** Time, digests, codes and JSON arrays. Nothing here knows of triggers. */
@NullMarked
package io.afterword.core.internal.util;

import org.jspecify.annotations.NullMarked;
