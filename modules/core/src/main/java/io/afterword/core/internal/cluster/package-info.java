/**
 * The rules among a cluster's nodes: which settings are safe, whom a node trusts, and how mailboxes
 * and limits are divided. {@code akka.ClusterPlacement} applies them.
 */
@NullMarked
package io.afterword.core.internal.cluster;

import org.jspecify.annotations.NullMarked;
