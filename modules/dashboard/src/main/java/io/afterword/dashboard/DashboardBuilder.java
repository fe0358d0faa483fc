package io.afterword.dashboard;

import io.afterword.core.Afterword;
import io.afterword.core.Operations;
import io.afterword.core.StartupException;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The settings of a {@link Dashboard}. By default it serves this machine alone. */
public final class DashboardBuilder {
  private final DataSource dataSource;
  private Supplier<Optional<Afterword>> engine = Optional::empty;
  private @Nullable Metrics metrics;
  private String host = Dashboard.DEFAULT_HOST;
  private int port = Dashboard.DEFAULT_PORT;
  private @Nullable Supplier<String> token;
  private List<String> allowedHosts = List.of();
  private boolean readOnly;
  private Duration stallAfter = Duration.ofMinutes(5);

  DashboardBuilder(DataSource dataSource) {
    this.dataSource = dataSource;
  }

  /** This process's engine, whose state the health checks then include. */
  public DashboardBuilder engine(Afterword engine) {
    return engine(() -> Optional.of(engine));
  }

  /** The same for an engine that starts later, or is replaced; empty while there is none. */
  public DashboardBuilder engine(Supplier<Optional<Afterword>> current) {
    this.engine = current;
    return this;
  }

  /** The metrics that listen to this process's engine, so that {@code /metrics} has its timers. */
  public DashboardBuilder metrics(Metrics metrics) {
    this.metrics = metrics;
    return this;
  }

  /** The address to listen on. Any but loopback needs a {@link #token}. */
  public DashboardBuilder host(String host) {
    this.host = host.strip();
    return this;
  }

  /** 0 picks a free port. */
  public DashboardBuilder port(int port) {
    this.port = port;
    return this;
  }

  /** What the API and {@code /metrics} demand as a bearer token; null for none. */
  public DashboardBuilder token(@Nullable String token) {
    this.token = token == null ? null : () -> token;
    return this;
  }

  /** The same for a token that changes. It is asked for at each request. */
  public DashboardBuilder tokenFrom(Supplier<String> current) {
    this.token = current;
    return this;
  }

  /**
   * Other names that clients know this server by, such as a proxy's or a container's. Add the port
   * if a proxy has one of its own.
   */
  public DashboardBuilder allowedHosts(Collection<String> names) {
    this.allowedHosts = names.stream().map(name -> name.strip().toLowerCase(Locale.ROOT)).toList();
    return this;
  }

  /** Refuses every change, and hides the buttons. */
  public DashboardBuilder readOnly(boolean readOnly) {
    this.readOnly = readOnly;
    return this;
  }

  /** How long due changes may see no progress before {@code /health} fails; 5 minutes. */
  public DashboardBuilder stallAfter(Duration stallAfter) {
    this.stallAfter = stallAfter;
    return this;
  }

  /** The faults in these settings, each with its fix. Opens no port and no connection. */
  public List<String> check() {
    List<String> problems = new ArrayList<>();
    if (port < 0 || port > 65_535) {
      problems.add("dashboard port: expected 0 to 65535, found " + port);
    }
    if (token != null && !token.get().strip().matches("[!-~]+")) {
      problems.add(
          "dashboard token: expected ASCII text without spaces, found something else or nothing");
    }
    if (stallAfter.isNegative() || stallAfter.isZero()) {
      problems.add("dashboard stall time: expected more than zero, found " + stallAfter);
    }
    allowedHosts.stream()
        .filter(name -> !Guard.isAuthority(name))
        .map(
            "dashboard allowed hosts: expected a name or name:port, with no scheme or wildcard, found '%s'"
                ::formatted)
        .forEach(problems::add);
    try {
      if (!address().isLoopbackAddress() && token == null) {
        problems.add(
            "dashboard host: %s can be reached from other machines; set a token, or use %s"
                .formatted(host, Dashboard.DEFAULT_HOST));
      }
    } catch (UnknownHostException e) {
      problems.add(
          "dashboard host: expected a name or address of this machine, found '" + host + "'");
    }
    return problems;
  }

  /**
   * Starts serving.
   *
   * @throws StartupException if a setting is wrong or the port is taken
   */
  public Dashboard start() {
    List<String> problems = check();
    if (!problems.isEmpty()) {
      throw new StartupException(problems);
    }
    Operations operations =
        engine.get().map(Afterword::operations).orElseGet(() -> Operations.connect(dataSource));
    Listings listings = Listings.of(dataSource);
    WebServer server = listen();
    Metrics meters = metrics == null ? new Metrics(dataSource) : metrics;
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    meters.bindTo(registry);
    meters.monitor().read();
    Set<String> hosts = new HashSet<>(allowedHosts);
    hosts.add(urlHost());
    Checkup checkup = new Checkup(meters.monitor(), engine, stallAfter);
    Api.Permissions permissions = new Api.Permissions(!readOnly, !readOnly && token != null);
    Api api = new Api(operations, listings, checkup, permissions);
    Router router = new Router(new Guard(hosts, token), api, registry::scrape);
    server.start(router);
    Runnable release = metrics == null ? meters::close : () -> meters.unbind(registry);
    return new Dashboard(
        URI.create("http://" + urlHost() + ":" + server.port() + "/"),
        List.of(server::close, router::close, release, registry::close));
  }

  private WebServer listen() {
    try {
      return new WebServer(new InetSocketAddress(address(), port));
    } catch (IOException e) {
      throw new StartupException(
          List.of(
              "the dashboard cannot listen on %s port %s (%s); choose another, or port 0 for a free one"
                  .formatted(host, port, e.getMessage())));
    }
  }

  @SuppressWarnings("AddressSelection") // One address is checked, and the same one is bound.
  private InetAddress address() throws UnknownHostException {
    if (!Guard.isHost(urlHost())) {
      throw new UnknownHostException(host);
    }
    return InetAddress.getByName(host);
  }

  private String urlHost() {
    if (host.equals("0.0.0.0") || host.equals("::")) {
      return "localhost";
    }
    return (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host)
        .toLowerCase(Locale.ROOT);
  }
}
