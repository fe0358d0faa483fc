package io.afterword.core;

import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.ServerRelease;
import io.afterword.fixtures.TestDatabase;
import java.util.List;

/** The databases that the shared suite runs on. */
public enum Db {
  H2,
  MARIADB;

  /** A run on another server leaves H2 out. */
  public static List<Db> underTest() {
    return ServerRelease.isTheSystems() ? List.of(values()) : List.of(MARIADB);
  }

  public TestDatabase create() {
    return this == H2 ? TestDatabase.h2() : MariaDbServer.shared().newDatabase();
  }
}
