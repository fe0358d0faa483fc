package io.afterword.server;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.server.config.Configuration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running engine with everything that its file asks for. */
final class Server implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Server.class);

  /** What has been started, latest first. */
  private final Deque<Runnable> closers = new ArrayDeque<>();

  private Server() {}

  static Server start(Configuration configuration) {
    Server server = new Server();
    try {
      server.open(configuration);
      return server;
    } catch (RuntimeException e) {
      server.close();
      throw e;
    }
  }

  private void open(Configuration configuration) {
    closers.push(configuration::close);
    HikariDataSource pool = configuration.openPool();
    closers.push(pool::close);
    Afterword engine = configuration.withBuilder(pool, AfterwordBuilder::start);
    closers.push(engine::close);
  }

  void announce(Configuration configuration) {
    LOG.info("Afterword is ready: {}", String.join(", ", configuration.triggerNames()));
  }

  void stop() {
    LOG.info("Stopping; calls in progress may finish first");
    close();
    LOG.info("Stopped");
  }

  @Override
  public void close() {
    while (!closers.isEmpty()) {
      closers.pop().run();
    }
  }
}
