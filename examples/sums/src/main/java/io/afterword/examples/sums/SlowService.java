package io.afterword.examples.sums;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** A local web service that takes its time to add two numbers. */
final class SlowService implements AutoCloseable {
  private final HttpServer server;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Duration delay;

  SlowService(Duration delay) throws IOException {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    System.setProperty("sun.net.httpserver.maxIdleConnections", "2000");
    this.delay = delay;
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 1000);
    server.createContext("/", this::add);
    server.setExecutor(threads);
    server.start();
  }

  URI uri() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  private void add(HttpExchange exchange) throws IOException {
    LockSupport.parkNanos(delay.toNanos());
    String[] numbers = exchange.getRequestURI().getPath().split("/", -1);
    byte[] sum =
        String.valueOf(Integer.parseInt(numbers[1]) + Integer.parseInt(numbers[2])).getBytes(UTF_8);
    try (exchange) {
      exchange.sendResponseHeaders(200, sum.length);
      exchange.getResponseBody().write(sum);
    }
  }
}
