package io.afterword.bench;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.afterword.fixtures.TestDatabase;

/** Connections for a peer, with the driver options and the isolation level that suit it. */
final class PeerPool {
  private PeerPool() {}

  static HikariDataSource open(TestDatabase database, int size, String driverOption) {
    HikariConfig config = new HikariConfig();
    config.setJdbcUrl(database.url() + "&" + driverOption);
    config.setMaximumPoolSize(size);
    config.setTransactionIsolation("TRANSACTION_READ_COMMITTED");
    return new HikariDataSource(config);
  }
}
