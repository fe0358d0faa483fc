/** Tables, definitions, captured changes and their stored forms. No I/O happens here. */
@NullMarked
package io.afterword.core.internal.model;

import org.jspecify.annotations.NullMarked;
