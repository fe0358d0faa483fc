package io.afterword.dashboard;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import io.afterword.core.spi.shared.Threads;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;

/** The JDK's HTTP server, with bounded threads and a limit on how long a request holds one. */
final class WebServer implements AutoCloseable {
  static final int REQUEST_SECONDS = 60;
  private static final int MAX_THREADS = 200;

  private final HttpServer server;
  private final ExecutorService threads =
      new ThreadPoolExecutor(
          0, MAX_THREADS, 30, SECONDS, new SynchronousQueue<>(), Threads.named("http"));
  private final ScheduledThreadPoolExecutor deadlines =
      new ScheduledThreadPoolExecutor(1, Threads.named("http-deadline"));

  WebServer(InetSocketAddress address) throws IOException {
    server = HttpServer.create(address, 0);
  }

  void start(HttpHandler handler) {
    server.createContext("/", handler);
    server.setExecutor(this::execute);
    server.start();
  }

  int port() {
    return server.getAddress().getPort();
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
    deadlines.shutdownNow();
  }

  /** An interrupt closes the connection of a client that has stopped sending or reading. */
  @SuppressWarnings("FutureReturnValueIgnored")
  private void execute(Runnable exchange) {
    Future<?> running = threads.submit(exchange);
    deadlines.schedule(() -> running.cancel(true), REQUEST_SECONDS, SECONDS);
  }
}
