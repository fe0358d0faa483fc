package io.afterword.bench;

import io.afterword.fixtures.TestDatabase;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;

/** The least that does the job: one thread, which polls a table of pending rows every 5 ms. */
final class BareLoop implements AutoCloseable {
  private final CompletableFuture<Void> ended;
  private volatile boolean closed;

  BareLoop(TestDatabase database, Arrivals arrivals) {
    capture(database);
    ended = CompletableFuture.runAsync(() -> poll(database.dataSource(), arrivals));
  }

  static void capture(TestDatabase database) {
    database.execute("CREATE TABLE pending (id BIGINT PRIMARY KEY, a BIGINT, b BIGINT)");
    String body = "INSERT INTO pending VALUES (NEW.id, NEW.a, NEW.b)";
    if (database.isPostgres()) {
      database.execute(
          "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN "
              + body
              + "; RETURN NULL; END'");
      body = "EXECUTE FUNCTION note()";
    }
    database.execute("CREATE TRIGGER note AFTER INSERT ON sums FOR EACH ROW " + body);
  }

  @Override
  public void close() {
    closed = true;
    ended.join();
  }

  private void poll(DataSource pool, Arrivals arrivals) {
    try (Connection connection = pool.getConnection();
        PreparedStatement select = connection.prepareStatement("SELECT id, a, b FROM pending");
        PreparedStatement update = connection.prepareStatement(Sums.WRITE_BACK);
        PreparedStatement delete =
            connection.prepareStatement("DELETE FROM pending WHERE id = ?")) {
      connection.setAutoCommit(false);
      while (!closed) {
        List<Long> ids = new ArrayList<>();
        try (ResultSet row = select.executeQuery()) {
          while (row.next()) {
            ids.add(row.getLong(1));
            update.setLong(1, row.getLong(2) + row.getLong(3));
            update.setLong(2, row.getLong(1));
            update.executeUpdate();
            delete.setLong(1, row.getLong(1));
            delete.executeUpdate();
          }
        }
        connection.commit();
        ids.forEach(arrivals::note);
        if (ids.isEmpty()) {
          LockSupport.parkNanos(5_000_000);
        }
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
