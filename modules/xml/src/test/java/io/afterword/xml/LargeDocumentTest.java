package io.afterword.xml;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class LargeDocumentTest {
  @Test
  void connectionStaysBusyWhileTheDocumentYieldsNoRows() throws Exception {
    try (TestDatabase database = MariaDbServer.shared().newDatabase()) {
      database.execute("CREATE TABLE t (n INT)");
      InputStream stalled =
          new InputStream() {
            @Override
            public int read() {
              // Returns once the open transaction is older than its idle limit.
              await()
                  .atMost(Duration.ofMinutes(1))
                  .until(
                      () ->
                          database.number("SELECT COUNT(*) FROM t WHERE UNIX_TIMESTAMP() > n + 3")
                              > 0);
              return -1;
            }
          };
      database.execute("INSERT INTO t VALUES (UNIX_TIMESTAMP())");
      InputStream xml =
          new SequenceInputStream(stalled, new ByteArrayInputStream("<a>7</a>".getBytes(UTF_8)));
      Transactions.run(
          database,
          connection -> {
            connection.createStatement().execute("SET idle_transaction_timeout = 2");
            XmlMapping.of(XmlLevel.rows("/a").into("t").column("n", ".")).load(connection, xml);
          });
      assertThat(database.number("SELECT COUNT(*) FROM t WHERE n = 7")).isOne();
    }
  }
}
