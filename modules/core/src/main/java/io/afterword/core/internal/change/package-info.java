/** What is stored of a change on its way: its capture, notes, journal events and result. */
@NullMarked
package io.afterword.core.internal.change;

import org.jspecify.annotations.NullMarked;
