/**
 * Runs the mailboxes as actors, in one JVM or over a cluster. All that touches Akka is here, so
 * that a move to another actor library stays in this package.
 */
@NullMarked
package io.afterword.core.internal.akka;

import org.jspecify.annotations.NullMarked;
