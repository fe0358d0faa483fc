/** Time, digests, codes, JSON arrays and invalid text. Nothing here knows of triggers. */
@NullMarked
package io.afterword.core.internal.util;

import org.jspecify.annotations.NullMarked;
