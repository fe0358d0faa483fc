/** What holds work up on this node, also in the upkeep that runs beside an engine, and its log. */
@NullMarked
package io.afterword.core.internal.holdup;

import org.jspecify.annotations.NullMarked;
