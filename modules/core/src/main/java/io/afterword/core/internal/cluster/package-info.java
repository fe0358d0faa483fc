/**
 * What a cluster keeps in the database: who belongs to it, and who may use how much of each limit.
 * The database has the last word on both, and Akka only moves mailboxes among the members.
 */
@NullMarked
package io.afterword.core.internal.cluster;

import org.jspecify.annotations.NullMarked;
