package io.afterword.acceptance.cluster;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.acceptance.ChaosEngine;
import io.afterword.acceptance.Scene;
import io.afterword.core.ClusterSettings;
import io.afterword.fixtures.JavaProcess;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.Ports;
import io.afterword.fixtures.TcpProxy;
import java.io.IOException;
import java.nio.file.Path;

/** One node's JVM. Its peers reach it through one proxy, and it reaches MariaDB through another. */
final class NodeProcess implements AutoCloseable {
  private final int bindPort = Ports.free();
  final TcpProxy network = new TcpProxy(bindPort);
  final TcpProxy database = new TcpProxy(MariaDbServer.shared().port());
  private final Scene scene;
  private final Path key;
  JavaProcess jvm;

  NodeProcess(Scene scene, Path key) {
    this.scene = scene;
    this.key = key;
  }

  public static void main(String[] arguments) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(arguments[0]);
    ChaosEngine.builder(pool, arguments[1])
        .cluster(
            ClusterSettings.at("127.0.0.1", Integer.parseInt(arguments[2]))
                .bindPort(Integer.parseInt(arguments[3]))
                .keyFile(Path.of(arguments[4])))
        .start();
  }

  void start() {
    String direct = ":" + MariaDbServer.shared().port() + "/";
    jvm =
        JavaProcess.start(
            ChaosEngine.JVM_OPTIONS,
            NodeProcess.class,
            scene.database().url().replace(direct, ":" + database.port() + "/"),
            scene.service().url(),
            String.valueOf(network.port()),
            String.valueOf(bindPort),
            key.toString());
  }

  String address() {
    return "127.0.0.1:" + network.port();
  }

  @Override
  public void close() throws IOException {
    if (jvm != null) {
      jvm.close();
    }
    network.close();
    database.close();
  }
}
