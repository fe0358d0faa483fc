package io.afterword.xml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class MariaDbLoadTest {
  private static final XmlMapping MAPPING =
      XmlMapping.of(XmlLevel.rows("/r/v").into("t`; x").column("a ?`", "."));

  private final TestDatabase database = MariaDbServer.shared().newDatabase();

  @BeforeAll
  static void defineAZoneWithSummerTime() {
    // One hour ahead of UTC from 1,000,000 s until 2,000,000 s after 1970.
    MariaDbServer.shared()
        .client(
            "mysql",
            """
        INSERT INTO time_zone VALUES (9001, 'N');
        INSERT INTO time_zone_name VALUES ('Seasons', 9001);
        INSERT INTO time_zone_transition_type VALUES (9001, 0, 0, 0, 'W'), (9001, 1, 3600, 1, 'S');
        INSERT INTO time_zone_transition VALUES (9001, 1000000, 1), (9001, 2000000, 0);
        """);
  }

  @AfterEach
  void close() {
    database.close();
  }

  @Test
  void loadsInsideAnXaTransactionWhateverTheSessionsZone() throws Exception {
    create("TIMESTAMP", "InnoDB");
    try (Connection connection = database.dataSource().getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute("SET time_zone = '+05:00'");
      statement.execute("XA START 'x'");
      MAPPING.load(connection, "<r><v>1970-01-01T02:00:00+01:00</v></r>");
      statement.execute("XA END 'x'");
      statement.execute("XA COMMIT 'x' ONE PHASE");
    }
    assertThat(database.number("SELECT UNIX_TIMESTAMP(`a ?```) FROM `t``; x`")).isEqualTo(3600);
  }

  @Test
  void laxSqlModeDoesNotTruncate() {
    create("VARCHAR(2)", "InnoDB");
    assertThatThrownBy(
            () ->
                Transactions.run(
                    database,
                    connection -> {
                      connection.createStatement().execute("SET sql_mode = ''");
                      MAPPING.load(
                          connection, "<r><v>ab</v>\n<v>abc</v>" + "<v/>".repeat(200) + "</r>");
                    }))
        .isInstanceOf(InvalidXmlException.class)
        .hasMessageContaining("line 2, column 1");
  }

  @Test
  void valuePastThePacketLimitIsNamed() {
    create("LONGTEXT", "InnoDB");
    String xml = "<r><v>" + "€".repeat(6_000_000) + "</v></r>";
    assertThatThrownBy(
            () -> Transactions.run(database, connection -> MAPPING.load(connection, xml)))
        .isInstanceOf(InvalidXmlException.class)
        .hasMessageContaining("max_allowed_packet");
  }

  @Test
  void tableThatCannotRollBackIsRefused() {
    create("INT", "MyISAM");
    XmlMapping mapping = XmlMapping.of(XmlLevel.rows("/r").into("t`; x").column("a ?`", "."));
    assertThatThrownBy(
            () -> Transactions.run(database, connection -> mapping.load(connection, "<r/>")))
        .hasMessageContaining("InnoDB");
  }

  @Test
  void bulkRowsReachTheTablesOwnTriggerIntact() throws Exception {
    create("INT", "InnoDB");
    database.execute("CREATE TABLE seen (n INT)");
    database.execute(
        "CREATE TRIGGER copy AFTER INSERT ON `t``; x` FOR EACH ROW INSERT INTO seen VALUES (NEW.`a ?```)");
    String xml = "<r>" + "<v/><v>1</v><v>0000000000000000000002</v>".repeat(100) + "</r>";
    Transactions.run(database, connection -> MAPPING.load(connection, xml));
    assertThat(database.rows("SELECT n, COUNT(*) FROM seen GROUP BY n"))
        .hasToString("[[null, 100], [1, 100], [2, 100]]");
  }

  private void create(String type, String engine) {
    database.execute("CREATE TABLE `t``; x` (`a ?``` %s) ENGINE=%s".formatted(type, engine));
  }

  @Test
  void theHourThatAutumnRepeatsKeepsBothItsInstants() throws Exception {
    create("TIMESTAMP", "InnoDB");
    String xml =
        "<r><v>%s</v><v>%s</v></r>"
            .formatted(Instant.ofEpochSecond(1_998_200), Instant.ofEpochSecond(2_001_800));

    Transactions.run(
        database,
        connection -> {
          Statement statement = connection.createStatement();
          statement.execute("SET time_zone = 'Seasons'");
          MAPPING.load(connection, xml);
          ResultSet zone = statement.executeQuery("SELECT @@time_zone");
          assertThat(zone.next() ? zone.getString(1) : null).isEqualTo("Seasons");
        });

    assertThat(database.strings("SELECT UNIX_TIMESTAMP(`a ?```) FROM `t``; x`"))
        .containsExactly("1998200", "2001800");
  }

  @Test
  void aCountFindsItsRowByATimestampOfTheOtherSeason() throws Exception {
    create("INT", "InnoDB");
    database.execute("CREATE TABLE imports (at TIMESTAMP PRIMARY KEY, loaded INT)");
    database.execute(
        "INSERT INTO imports (at) VALUES (FROM_UNIXTIME(1496400)), (FROM_UNIXTIME(1500000))");
    Change<Row> change =
        Change.builder(Operation.INSERT, Row.of(Map.of("xml", "<r><v>7</v></r>")))
            .table("imports")
            .key(Row.of(Map.of("at", Instant.ofEpochSecond(1_500_000))))
            .build();
    XmlHandler handler =
        XmlHandler.builder(MAPPING).documentColumn("xml").count("loaded", "t`; x").build();

    Transactions.run(
        database,
        connection -> {
          Statement statement = connection.createStatement();
          statement.execute("SET time_zone = 'Seasons'");
          ((Outcome.Transaction) handler.handle(change)).work().run(connection);
          ResultSet zone = statement.executeQuery("SELECT @@time_zone");
          assertThat(zone.next() ? zone.getString(1) : null).isEqualTo("Seasons");
        });

    assertThat(database.strings("SELECT loaded FROM imports ORDER BY at"))
        .containsExactly(null, "1");
  }

  @Test
  void anOverlongNamespaceIsRefused() {
    create("INT", "InnoDB");
    String xml = "<r><v><x xmlns='urn:%s'/></v></r>".formatted("n".repeat(Namespaces.MAX_LENGTH));

    assertThatThrownBy(
            () -> Transactions.run(database, connection -> MAPPING.load(connection, xml)))
        .isInstanceOf(InvalidXmlException.class)
        .hasMessageContaining("a namespace has more than");
  }
}
