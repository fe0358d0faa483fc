/** A busy shop with unreliable services, to look at in the dashboard. */
@NullMarked
package io.afterword.examples.dashboard;

import org.jspecify.annotations.NullMarked;
