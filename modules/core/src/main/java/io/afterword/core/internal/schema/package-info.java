/**
 * What a trigger's definition is made of: tables, columns, keys, mailbox ids, and the one set of
 * conversions of values.
 */
@NullMarked
package io.afterword.core.internal.schema;

import org.jspecify.annotations.NullMarked;
