package io.afterword.core.internal.akka;

import akka.actor.ActorSystem;
import akka.cluster.sharding.ShardRegion;
import akka.event.EventStream;
import akka.event.LogMarker;
import akka.event.slf4j.Slf4jLoggingFilter;

/**
 * Drops the shard region's warnings about messages that wait or are dropped during a hand-off: they
 * are wake-ups, which are repeated. Akka creates it by name.
 */
public final class ClusterLogFilter extends Slf4jLoggingFilter {
  public ClusterLogFilter(ActorSystem.Settings settings, EventStream events) {
    super(settings, events);
  }

  @Override
  public boolean isWarningEnabled(Class<?> type, String source) {
    return type != ShardRegion.class && super.isWarningEnabled(type, source);
  }

  @Override
  public boolean isWarningEnabled(Class<?> type, String source, LogMarker marker) {
    return isWarningEnabled(type, source);
  }
}
