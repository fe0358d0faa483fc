package io.afterword.core;

import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import org.junit.jupiter.api.AfterAll;

/** The base of tests that stop their server or need unusual settings. Each class gets a new one. */
abstract class OnOwnServer extends EngineCase {
  static MariaDbServer server;

  private final String[] options;

  OnOwnServer(String... options) {
    this.options = options;
  }

  @Override
  protected TestDatabase createDatabase() {
    if (server == null) {
      server = MariaDbServer.start(options);
    }
    return server.newDatabase();
  }

  @AfterAll
  static void stopServer() {
    if (server != null) {
      server.close();
      server = null;
    }
  }
}
