package io.afterword.examples.messaging;

import io.afterword.fixtures.TestDatabase;
import io.afterword.messaging.ChangeStream;
import io.afterword.messaging.Messaging;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** Two statements fill two tables from one stream, in one transaction of plain SQL. */
final class Students {
  private static final List<String> CONSUMER =
      List.of(
          "BEGIN",
          "CALL afterword_consume('enrolments')",
          "INSERT INTO demographics SELECT id, name, born, city FROM enrolments WHERE metadata$action = 'INSERT'",
          "INSERT INTO professions SELECT id, profession FROM enrolments WHERE metadata$action = 'INSERT'",
          "COMMIT");

  private Students() {}

  static void run(TestDatabase database) throws SQLException {
    database.execute(
        "CREATE TABLE students (id INT PRIMARY KEY, name VARCHAR(40), born DATE, city VARCHAR(40), profession VARCHAR(40))");
    database.execute(
        "CREATE TABLE demographics (id INT PRIMARY KEY, name VARCHAR(40), born DATE, city VARCHAR(40))");
    database.execute("CREATE TABLE professions (id INT PRIMARY KEY, profession VARCHAR(40))");
    try (Messaging messaging = Messaging.in(database.dataSource())) {
      messaging.streams().create(ChangeStream.named("enrolments", "students"));
    }

    database.execute(
        """
        INSERT INTO students VALUES
          (1, 'Amara', '2001-03-14', 'Lagos', 'nurse'),
          (2, 'Bjørn', '1999-11-02', 'Bergen', 'surveyor'),
          (3, 'Chen', '2002-07-21', 'Suzhou', 'chemist'),
          (4, 'Dalia', '2000-01-30', 'Amman', 'teacher'),
          (5, 'Emilio', '1998-09-09', 'Rosario', 'luthier')
        """);
    Demo.show(database, "SELECT * FROM afterword_stream_enrolments");

    System.out.println();
    try (Connection connection = database.dataSource().getConnection();
        Statement statement = connection.createStatement()) {
      for (String sql : CONSUMER) {
        System.out.println("> " + sql);
        statement.execute(sql);
      }
    }

    Demo.show(database, "SELECT * FROM demographics");
    Demo.show(database, "SELECT * FROM professions");
    Demo.show(database, "SELECT * FROM afterword_stream_enrolments");
  }
}
