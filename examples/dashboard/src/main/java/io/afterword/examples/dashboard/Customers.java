package io.afterword.examples.dashboard;

import io.afterword.core.Operations;
import io.afterword.core.operations.Filter;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;

/** Writes to the shop's tables in waves, as any client would. */
record Customers(DataSource database) {
  private static final List<String> STREETS =
      List.of("Mill Lane", "High Street", "Canal Road", "Park View");
  private static final List<String> CITIES = List.of("Leeds", "York", "Bradford", "Sheffield");
  private static final int KEPT_ORDERS = 20_000;

  void createTables() throws SQLException {
    run("CREATE TABLE orders (id BIGINT PRIMARY KEY, total DECIMAL(8, 2), payment VARCHAR(20))");
    run(
        """
        CREATE TABLE addresses (
          id BIGINT PRIMARY KEY, street VARCHAR(60), city VARCHAR(30), lat DOUBLE, lon DOUBLE)
        """);
    for (int id = 1001; id <= 3000; id++) {
      move(id, anyStreet());
    }
  }

  /** Never returns. Old orders and dead letters go, so that the database stays small. */
  void shop(Operations operations) throws SQLException {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    move(7, Services.NEW_STREET);
    for (long order = 1; ; order++) {
      run(
          "INSERT INTO orders (id, total) VALUES (?, ? / 100.0)",
          order,
          random.nextInt(500, 20_000));
      run("DELETE FROM orders WHERE id = ?", order - KEPT_ORDERS);
      move(random.nextInt(8, 1000), anyStreet());
      move(random.nextInt(8, 1000), anyStreet());
      if (order % KEPT_ORDERS == 0) {
        operations
            .deadLetters()
            .discard("charge", Filter.all().to(Instant.now().minus(Duration.ofHours(1))));
      }
      double perSecond = 14 + 8 * Math.sin((double) System.currentTimeMillis() / 7000);
      LockSupport.parkNanos((long) (1e9 / perSecond));
    }
  }

  private void move(int id, String street) throws SQLException {
    run("MERGE INTO addresses (id, street, city) VALUES (?, ?, ?)", id, street, any(CITIES));
  }

  private static String anyStreet() {
    return ThreadLocalRandom.current().nextInt(1, 200) + " " + any(STREETS);
  }

  private static String any(List<String> choices) {
    return choices.get(ThreadLocalRandom.current().nextInt(choices.size()));
  }

  private void run(String sql, Object... values) throws SQLException {
    try (Connection connection = database.getConnection();
        PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < values.length; i++) {
        statement.setObject(i + 1, values[i]);
      }
      statement.execute();
    }
  }
}
