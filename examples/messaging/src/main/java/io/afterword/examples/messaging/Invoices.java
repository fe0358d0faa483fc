package io.afterword.examples.messaging;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.Operations;
import io.afterword.core.operations.Filter;
import io.afterword.fixtures.TestDatabase;
import io.afterword.messaging.Message;
import io.afterword.messaging.MessageFormat;
import io.afterword.messaging.MessageQueue;
import io.afterword.messaging.Messaging;
import io.afterword.messaging.Subscriber;
import io.afterword.xml.XmlLevel;
import io.afterword.xml.XmlMapping;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;

/** One XML message of four invoices is archived and split into rows, in one commit. */
final class Invoices {
  static final String BATCH =
      """
      <invoices>
        <invoice number="1001" customer="Alder Bakery" total="240.00">
          <address kind="billing"><street>4 Mill Lane</street><city>Leeds</city></address>
          <address kind="delivery"><street>19 Quay Road</street><city>Hull</city></address>
        </invoice>
        <invoice number="1002" customer="Birch &amp; Daughters" total="75.50">
          <address kind="billing"><street>2 Kirk Wynd</street><city>Perth</city></address>
        </invoice>
        <invoice number="1003" customer="Café Cèdre" total="1310.25">
          <address kind="billing"><street>8 rue Haute</street><city>Lille</city></address>
          <address kind="delivery"><street>31 quai Bas</street><city>Calais</city></address>
        </invoice>
        <invoice number="1004" customer="Dogwood Press" total="18.00">
          <address kind="billing"><street>77 Elm Row</street><city>Cork</city></address>
        </invoice>
      </invoices>
      """;

  private static final XmlMapping MAPPING =
      XmlMapping.of(
          XmlLevel.rows("/invoices/invoice")
              .into("invoices")
              .column("number", "@number")
              .column("customer", "@customer")
              .column("total", "@total")
              .nested(
                  XmlLevel.rows("address")
                      .into("invoice_addresses")
                      .fromParent("invoice", "number")
                      .column("kind", "@kind")
                      .column("street", "street")
                      .column("city", "city")));

  private static final MessageQueue QUEUE =
      MessageQueue.named("invoices")
          .format(MessageFormat.xml())
          .subscriber(Subscriber.named("book", Invoices::book));

  private Invoices() {}

  static void run(TestDatabase database) throws SQLException {
    database.execute("CREATE TABLE archive (message BIGINT PRIMARY KEY, body LONGTEXT)");
    database.execute(
        "CREATE TABLE invoices (number INT PRIMARY KEY, customer VARCHAR(80), total DECIMAL(9,2))");
    database.execute(
        "CREATE TABLE invoice_addresses (invoice INT REFERENCES invoices (number), kind VARCHAR(10), street VARCHAR(80), city VARCHAR(80))");

    try (Messaging messaging = Messaging.in(database.dataSource())) {
      AfterwordBuilder builder = Afterword.builder(database.dataSource());
      messaging.queues().create(QUEUE);
      messaging.queues().attach(QUEUE, builder);
      try (Afterword afterword = builder.start();
          Connection connection = database.dataSource().getConnection()) {
        System.out.println("Sending a malformed message from SQL, and a good one from Java.");
        database.execute("CALL afterword_send('invoices', '<invoices><invoice></invoices>')");
        messaging.queues().send(connection, "invoices", Message.of(BATCH));
        afterword.awaitIdle(Demo.PATIENCE);
      }
    }

    Demo.show(database, "SELECT message, CHAR_LENGTH(body) FROM archive");
    Demo.show(database, "SELECT * FROM invoices");
    Demo.show(database, "SELECT * FROM invoice_addresses");
    Operations.connect(database.dataSource())
        .deadLetters()
        .list("invoices-book", Filter.all(), null, 10)
        .items()
        .forEach(
            letter ->
                System.out.println(
                    "\nMessage " + letter.key() + " is a dead letter: " + letter.error()));
  }

  private static Outcome book(Change<Row> message) {
    return Outcome.transaction(
        connection -> {
          try (PreparedStatement archive =
              connection.prepareStatement("INSERT INTO archive VALUES (?, ?)")) {
            archive.setObject(1, message.row().get("id"));
            archive.setString(2, Message.body(message));
            archive.executeUpdate();
          }
          MAPPING.load(connection, Message.body(message));
        });
  }
}
