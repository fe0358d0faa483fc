package io.afterword.bench;

import io.afterword.fixtures.TestDatabase;
import io.vertx.core.Vertx;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetSocket;

/** A way to a loopback database that adds a millisecond to each round trip. */
final class DelayLine implements AutoCloseable {
  private final Vertx vertx = Vertx.vertx();
  private final NetClient connector = vertx.createNetClient();
  private final TestDatabase database;

  DelayLine(TestDatabase near) {
    int target = (int) near.number("SELECT @@port");
    int port =
        vertx
            .createNetServer()
            .connectHandler(client -> relay(client.pause(), target))
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();
    database =
        new TestDatabase(near.name(), near.url().replace(":" + target + "/", ":" + port + "/"));
  }

  TestDatabase database() {
    return database;
  }

  @Override
  public void close() {
    database.close();
    vertx.close().await();
  }

  private void relay(NetSocket client, int target) {
    connector
        .connect(target, "127.0.0.1")
        .onFailure(error -> client.close())
        .onSuccess(
            server -> {
              server.pipeTo(client);
              client.handler(bytes -> vertx.setTimer(1, timer -> server.write(bytes)));
              client.closeHandler(closed -> server.close()).resume();
            });
  }
}
