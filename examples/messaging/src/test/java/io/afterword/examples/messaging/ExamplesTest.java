package io.afterword.examples.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.core.Afterword;
import io.afterword.fixtures.JavaProcess;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.ProteinCatalogue;
import io.afterword.fixtures.TestDatabase;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExamplesTest {
  private final TestDatabase db = MariaDbServer.shared().newDatabase();

  @AfterEach
  void close() {
    db.close();
  }

  @Test
  void oneMessageBecomesAnArchiveRowFourInvoicesAndSixAddresses() throws Exception {
    Invoices.run(db);

    assertThat(db.strings("SELECT body FROM archive")).containsExactly(Invoices.BATCH);
    assertThat(
            db.strings(
                "SELECT CONCAT(customer, ' ', COUNT(*)) FROM invoices JOIN invoice_addresses ON invoice = number GROUP BY number"))
        .containsExactly(
            "Alder Bakery 2", "Birch & Daughters 1", "Café Cèdre 2", "Dogwood Press 1");
    assertThat(db.strings("SELECT reason FROM afterword_waiting"))
        .singleElement()
        .asString()
        .startsWith("XML line 1, column");
  }

  @Test
  void fiveStudentsFillTwoTablesAndLeaveTheStreamEmpty() throws Exception {
    Students.run(db);

    assertThat(db.rows("SELECT * FROM demographics JOIN professions USING (id) ORDER BY id"))
        .hasSize(5)
        .isEqualTo(db.rows("SELECT * FROM students ORDER BY id"));
    assertThat(db.rows("SELECT * FROM afterword_stream_enrolments")).isEmpty();
  }

  @Test
  void uploadsAreTaggedAndADuplicateNamesTheOldestLiveDocument() {
    Uploads.run(db);

    assertThat(
            db.strings(
                "SELECT GROUP_CONCAT(tag ORDER BY tag) FROM tags WHERE created_by = 'system' GROUP BY document"))
        .containsExactly(
            "other", "invoice,review", "duplicate,other", "contract,review", "image,large");
    assertThat(db.strings("SELECT duplicate_of FROM documents ORDER BY id"))
        .containsExactly(null, null, "2", null, null);
  }

  @Test
  void ofTwoUploadsAtOnceTheOneThatCommitsLaterIsTheDuplicate() throws Exception {
    String upload =
        "INSERT INTO documents (name, mime_type, bytes, checksum) VALUES ('a', 'b', 1, 'c')";
    try (Afterword afterword = Uploads.start(db);
        Connection slow = db.dataSource().getConnection()) {
      slow.setAutoCommit(false);
      slow.createStatement().execute(upload);
      db.execute(upload);
      assertThat(afterword.drain(Demo.PATIENCE)).isOne();
      slow.commit();
      assertThat(afterword.drain(Demo.PATIENCE)).isOne();
    }

    assertThat(db.strings("SELECT duplicate_of FROM documents ORDER BY id"))
        .containsExactly("2", null);
  }

  @Test
  void aCatalogueWithAnEntryOverTenMegabytesLoadsInASmallHeap(@TempDir Path folder)
      throws Exception {
    Path file = folder.resolve("catalogue.xml");
    ProteinCatalogue catalogue = ProteinCatalogue.write(file, 14 << 20, 11 << 20);

    try (JavaProcess load =
        JavaProcess.start(List.of("-Xmx256m"), Load.class, db.url(), file.toString())) {
      assertThat(load.awaitExit()).as(load::output).isZero();
    }

    assertThat(db.number("SELECT COUNT(*) FROM proteins WHERE residues = LENGTH(sequence)"))
        .isEqualTo(db.number("SELECT proteins FROM imports"))
        .isEqualTo(catalogue.entries());
    assertThat(db.number("SELECT COUNT(*) FROM protein_authors"))
        .isEqualTo(db.number("SELECT authors FROM imports"))
        .isEqualTo(catalogue.authors());
  }

  @Test
  void theDemoRunsAnExampleOnItsOwnServer() {
    try (JavaProcess demo = JavaProcess.start(List.of(), Demo.class, "xml")) {
      assertThat(demo.awaitExit()).as(demo::output).isZero();
      assertThat(demo.output()).contains(" kinase ");
    }
  }

  static final class Load {
    public static void main(String[] arguments) throws Exception {
      try (TestDatabase database = new TestDatabase("load", arguments[0])) {
        Proteins.load(database, Path.of(arguments[1]));
      }
    }
  }
}
