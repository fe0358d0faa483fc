package io.afterword.dashboard;

import java.net.URI;
import java.util.List;
import javax.sql.DataSource;

/**
 * Serves the web page, its JSON API, {@code /health} and {@code /metrics}. It shows the whole
 * cluster from any process that can reach the database.
 *
 * <pre>{@code
 * try (Dashboard dashboard = Dashboard.builder(dataSource).engine(afterword).start()) {
 *   System.out.println(dashboard.url());
 * }
 * }</pre>
 */
public final class Dashboard implements AutoCloseable {
  public static final String DEFAULT_HOST = "127.0.0.1";
  public static final int DEFAULT_PORT = 8558;

  private final URI url;
  private final List<Runnable> closers;

  Dashboard(URI url, List<Runnable> closers) {
    this.url = url;
    this.closers = closers;
  }

  /** The DataSource stays the caller's to close, after the dashboard. */
  public static DashboardBuilder builder(DataSource dataSource) {
    return new DashboardBuilder(dataSource);
  }

  /** The port in use, which tells what port 0 chose. */
  public int port() {
    return url.getPort();
  }

  /** The page's address, ending in a slash. */
  public URI url() {
    return url;
  }

  /** Stops serving. An engine or metrics that were handed in stay open. */
  @Override
  public void close() {
    closers.forEach(Runnable::run);
  }
}
