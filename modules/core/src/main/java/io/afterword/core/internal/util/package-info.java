/** Time, text, digests, JSON arrays and threads. Nothing here knows of triggers. */
@NullMarked
package io.afterword.core.internal.util;

import org.jspecify.annotations.NullMarked;
