package io.afterword.xml;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.afterword.fixtures.JavaProcess;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.ProteinCatalogue;
import io.afterword.fixtures.TestDatabase;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LargeDocumentTest {
  @Test
  void catalogueWithAnEntryOverTenMegabytesLoadsInASmallHeap(@TempDir Path folder)
      throws Exception {
    Path file = folder.resolve("catalogue.xml");
    ProteinCatalogue catalogue = ProteinCatalogue.write(file, 14 << 20, 11 << 20);
    try (TestDatabase database = MariaDbServer.shared().newDatabase();
        JavaProcess load =
            JavaProcess.start(
                List.of("-Xmx256m", "-XX:TieredStopAtLevel=1"),
                CatalogueLoad.class,
                database.url(),
                file.toString(),
                "handler")) {
      assertThat(load.awaitExit()).as(load::output).isZero();
      assertThat(database.number("SELECT COUNT(*) FROM proteins WHERE residues = LENGTH(sequence)"))
          .isEqualTo(catalogue.entries());
      assertThat(database.number("SELECT COUNT(*) FROM protein_authors"))
          .isEqualTo(catalogue.authors());
    }
  }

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
