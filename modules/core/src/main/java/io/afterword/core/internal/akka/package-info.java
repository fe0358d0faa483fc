/** All that touches Akka, so that a move to another actor library stays in this package. */
@NullMarked
package io.afterword.core.internal.akka;

import org.jspecify.annotations.NullMarked;
