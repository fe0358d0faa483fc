package io.afterword.core;

import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;

/** The databases that the shared suite runs on. */
public enum Db {
  H2,
  MARIADB;

  public TestDatabase create() {
    return this == H2 ? TestDatabase.h2() : MariaDbServer.shared().newDatabase();
  }
}
