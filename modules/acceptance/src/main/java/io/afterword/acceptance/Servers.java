package io.afterword.acceptance;

import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TcpProxy;
import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The database's servers, behind one address for the application and one for the engine. */
final class Servers implements AutoCloseable {
  private static final String NAME = "shop";

  private final List<MariaDbServer> started = new ArrayList<>();
  private final TcpProxy applicationProxy;
  private final TcpProxy engineProxy;
  private final TestDatabase database;
  private MariaDbServer primary = MariaDbServer.start(options(1));

  Servers() {
    started.add(primary);
    primary.client("mysql", "CREATE DATABASE " + NAME + " CHARACTER SET utf8mb4");
    applicationProxy = new TcpProxy(primary.port());
    engineProxy = new TcpProxy(primary.port());
    database = new TestDatabase(NAME, urlThrough(applicationProxy));
  }

  /** On whichever server is the primary. */
  TestDatabase database() {
    return database;
  }

  String engineUrl() {
    return urlThrough(engineProxy);
  }

  TcpProxy engineProxy() {
    return engineProxy;
  }

  /** Kills the primary and starts it again. */
  void crash() {
    primary.kill();
    primary.restart();
    forgetConnections();
  }

  MariaDbServer addReplica() {
    MariaDbServer replica = primary.startReplica(options(started.size() + 1));
    started.add(replica);
    return replica;
  }

  /** The replica gets nothing that is committed from now on. */
  void stopReplicating(MariaDbServer replica) {
    replica.client("mysql", "STOP SLAVE; RESET SLAVE ALL");
  }

  /** Kills the primary, and leads both addresses to the replica. */
  void failOverTo(MariaDbServer replica) {
    primary.close();
    primary = replica;
    applicationProxy.redirect(replica.port());
    engineProxy.redirect(replica.port());
    forgetConnections();
  }

  String dump() {
    return primary.dump(NAME);
  }

  void restore(String dump) {
    primary.client(NAME, dump);
  }

  @Override
  public void close() throws IOException {
    database.close();
    applicationProxy.close();
    engineProxy.close();
    started.forEach(MariaDbServer::close);
  }

  /** Only the audit's own: the engine must see to its pool by itself. */
  private void forgetConnections() {
    database.dataSource().getHikariPoolMXBean().softEvictConnections();
  }

  private String urlThrough(TcpProxy proxy) {
    return primary.url(NAME).replace(":" + primary.port() + "/", ":" + proxy.port() + "/");
  }

  private static String[] options(int id) {
    return new String[] {
      "--server-id=" + id,
      "--log-bin=log",
      "--innodb-flush-log-at-trx-commit=2",
      "--innodb-buffer-pool-size=1G"
    };
  }
}
