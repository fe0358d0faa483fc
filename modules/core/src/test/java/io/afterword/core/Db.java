package io.afterword.core;

import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.PostgresServer;
import io.afterword.fixtures.ServerRelease;
import io.afterword.fixtures.TestDatabase;
import java.util.List;

/** The databases that the shared suite runs on. */
public enum Db {
  H2,
  MARIADB,
  POSTGRES;

  /** A run on another server leaves the others out. {@code -Ddb=POSTGRES} chooses one. */
  public static List<Db> underTest() {
    String chosen = System.getProperty("db");
    if (chosen != null) {
      return List.of(valueOf(chosen));
    }
    return ServerRelease.isTheSystems() ? List.of(values()) : List.of(MARIADB);
  }

  public TestDatabase create() {
    return switch (this) {
      case H2 -> TestDatabase.h2();
      case MARIADB -> MariaDbServer.shared().newDatabase();
      case POSTGRES -> {
        TestDatabase db = PostgresServer.shared().newDatabase();
        db.execute("CREATE DOMAIN mediumtext AS text; CREATE DOMAIN longtext AS text");
        yield db;
      }
    };
  }
}
