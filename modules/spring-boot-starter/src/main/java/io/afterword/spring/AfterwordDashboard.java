package io.afterword.spring;

import io.afterword.dashboard.Dashboard;
import io.afterword.dashboard.DashboardBuilder;
import java.net.URI;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;

/** Serves the dashboard from just after the engine's start until just before its stop. */
public final class AfterwordDashboard implements SmartLifecycle {
  private static final Logger LOG = LoggerFactory.getLogger(AfterwordDashboard.class);

  private final Supplier<DashboardBuilder> builders;
  private volatile @Nullable Dashboard dashboard;

  AfterwordDashboard(Supplier<DashboardBuilder> builders) {
    this.builders = builders;
  }

  /** Empty while it is not being served. */
  public Optional<URI> url() {
    return Optional.ofNullable(dashboard).map(Dashboard::url);
  }

  @Override
  public void start() {
    Dashboard started = builders.get().start();
    dashboard = started;
    LOG.info("Afterword's dashboard is at {}", started.url());
  }

  @Override
  public void stop() {
    Optional.ofNullable(dashboard).ifPresent(Dashboard::close);
    dashboard = null;
  }

  @Override
  public boolean isRunning() {
    return dashboard != null;
  }

  @Override
  public int getPhase() {
    return AfterwordEngine.PHASE + 1;
  }
}
