package io.afterword.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.sun.net.httpserver.HttpServer;
import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.Health;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.JavaProcess;
import io.afterword.fixtures.Ports;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** One release of the application in a process of its own, which tells its health over HTTP. */
record Instance(int release, JavaProcess process, int healthPort) {
  /** History is short, so that pruning meets the faults too. */
  private static final TriggerSettings SETTINGS =
      ChaosEngine.SETTINGS
          .concurrency(200)
          .timeout(Duration.ofSeconds(5))
          .retention(Duration.ofDays(1), 50_000);

  private static final int HEALTH_TIMEOUT_MILLIS = 5000;

  /**
   * Takes the database's URL, the service's, the bank's, the release and the port for its health.
   */
  public static void main(String[] arguments) throws IOException {
    int release = Integer.parseInt(arguments[3]);
    Afterword engine =
        ChaosEngine.builder(ChaosEngine.pool(arguments[0]), arguments[1], SETTINGS, release)
            .trigger(Checkout.trigger(arguments[2]))
            .settings("checkout", SETTINGS.concurrency(20))
            .trigger(probe(release))
            .settings("probe", SETTINGS.mailboxes(1))
            .start();
    int port = Integer.parseInt(arguments[4]);
    HttpServer health =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
    health.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(describe(engine.health()).getBytes(UTF_8));
          }
        });
    health.start();
    System.out.println("Release " + release + " is ready");
  }

  /** Starts the process; {@link #awaitReady} waits for its engine. */
  static Instance start(int release, List<String> urls) {
    List<String> options = new ArrayList<>(ChaosEngine.JVM_OPTIONS);
    options.add("-XX:+ExitOnOutOfMemoryError");
    options.add("-DAFTERWORD_LOG=INFO");
    options.add("-Dlogback.configurationFile=" + Evidence.ROOT.resolve("config/logback.xml"));
    int port = Ports.free();
    String[] arguments = {
      urls.get(0), urls.get(1), urls.get(2), String.valueOf(release), String.valueOf(port)
    };
    return new Instance(release, JavaProcess.start(options, Instance.class, arguments), port);
  }

  void awaitReady() {
    process.awaitOutput("Release " + release + " is ready");
  }

  /** What a monitor would see. An instance that does not answer has a problem too. */
  List<String> reports() {
    try {
      URLConnection connection =
          URI.create("http://127.0.0.1:" + healthPort).toURL().openConnection(Proxy.NO_PROXY);
      connection.setConnectTimeout(HEALTH_TIMEOUT_MILLIS);
      connection.setReadTimeout(HEALTH_TIMEOUT_MILLIS);
      try (InputStream body = connection.getInputStream()) {
        return new String(body.readAllBytes(), UTF_8).lines().toList();
      }
    } catch (IOException e) {
      return List.of("no answer: " + e.getMessage());
    }
  }

  static boolean namesATrigger(String report) {
    return report.startsWith("trigger ");
  }

  /** A past failover and the service's occasional 500 explain no stall, so they excuse none. */
  private static String describe(Health health) {
    Stream<String> holdups =
        health.warnings().stream()
            .filter(each -> namesATrigger(each) && !each.contains("HTTP 500"));
    return Stream.concat(health.problems().stream(), holdups).collect(joining("\n"));
  }

  /** Fires only for rows that are meant for its release, and so shows whose hooks are installed. */
  private static Trigger<?> probe(int release) {
    return Trigger.named("probe")
        .table("probes")
        .when("NEW.meant_for = " + release)
        .columns("meant_for")
        .writes("handled_by")
        .handle(change -> Outcome.update("handled_by", release));
  }
}
