package io.afterword.examples.cluster;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.AsyncTrigger;
import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.ClusterSettings;
import java.sql.PreparedStatement;

/** The application. Every node runs this program, and only its port differs. */
public final class Node {
  static final String TABLE =
      "CREATE TABLE sums (id INT PRIMARY KEY, a INT, b INT, total INT, writes INT DEFAULT 0)";

  @AsyncTrigger(name = "sum", table = "sums", handler = SlowAdder.class)
  public record Sum(int id, int a, int b) {}

  /** Counts its write-backs in the row, where a second one could not hide. */
  public record SlowAdder() implements Handler<Sum> {
    @Override
    public Outcome handle(Change<Sum> change) throws InterruptedException {
      Sum sum = change.row();
      Thread.sleep(200);
      return Outcome.transaction(
          connection -> {
            try (PreparedStatement update =
                connection.prepareStatement(
                    "UPDATE sums SET total = ?, writes = writes + 1 WHERE id = ?")) {
              update.setInt(1, sum.a() + sum.b());
              update.setInt(2, sum.id());
              update.executeUpdate();
            }
          });
    }
  }

  private Node() {}

  /** Takes the database's URL and this node's port. */
  public static void main(String[] arguments) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(arguments[0]);
    Afterword.builder(pool)
        .entity(Sum.class)
        .handler(new SlowAdder())
        .cluster(ClusterSettings.at("127.0.0.1", Integer.parseInt(arguments[1])))
        .start();
    System.out.println("ready");
  }
}
