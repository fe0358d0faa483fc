/** Maps rows to records and plain classes. */
@NullMarked
package io.afterword.core.internal.mapping;

import org.jspecify.annotations.NullMarked;
