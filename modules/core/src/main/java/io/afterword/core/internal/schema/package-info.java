/**
 * Users' tables, columns and keys, triggers' definitions, and the one set of conversions of values.
 */
@NullMarked
package io.afterword.core.internal.schema;

import org.jspecify.annotations.NullMarked;
