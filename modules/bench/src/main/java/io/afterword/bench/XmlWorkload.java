package io.afterword.bench;

import com.ctc.wstx.stax.WstxInputFactory;
import io.afterword.core.Afterword;
import io.afterword.examples.messaging.Proteins;
import io.afterword.fixtures.FileServer;
import io.afterword.fixtures.ProteinCatalogue;
import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.time.LocalDate;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamReader;

final class XmlWorkload implements Workload {
  private static final String BARE = "StAX scan and bulk insert";

  @Override
  public String about() {
    return "Load a protein catalogue from a local HTTP server, with a 256 MB heap";
  }

  @Override
  public void run(Rig rig) throws IOException {
    int megabytes = rig.scaled(700);
    Path file = Files.createTempFile("catalogue", ".xml");
    try (FileServer server = FileServer.of(file)) {
      ProteinCatalogue catalogue =
          ProteinCatalogue.write(file, megabytes * 1_000_000L, Math.min(11, megabytes / 2) << 20);
      long entries = catalogue.entries();
      long authors = catalogue.authors();
      String url = server.url();
      Results results =
          rig.compare("Load %,d MB of XML", megabytes)
              .jvmOptions("-Xmx256m")
              .add(
                  AfterwordContender.NAME,
                  lab -> report(lab, triggered(lab.database(), url), entries, authors))
              .add(BARE, lab -> report(lab, bare(lab.database(), url), entries, authors))
              .run();
      rig.atMost(
          "Time of Afterword ÷ bare scan and insert",
          results.ratio(AfterwordContender.NAME, BARE, Lab.SECONDS),
          1.5,
          Double.NaN);
    } finally {
      Files.delete(file);
    }
  }

  private static void report(Lab lab, double seconds, long entries, long authors) {
    lab.report(Lab.SECONDS, seconds);
    lab.report(Lab.RATE, (entries + authors) / seconds);
    Lab.expect("proteins", entries, lab.database().number("SELECT COUNT(*) FROM proteins"));
    Lab.expect("authors", authors, lab.database().number("SELECT COUNT(*) FROM protein_authors"));
  }

  /** The seconds from the insert of the row that names the file until its counts are committed. */
  private static double triggered(TestDatabase database, String url) {
    Afterword afterword = Proteins.start(database, url);
    try (afterword) {
      long began = System.nanoTime();
      database.execute("INSERT INTO imports (url) VALUES (?)", url);
      Lab.await("the load", () -> database.number("SELECT COUNT(proteins) FROM imports") == 1);
      return Lab.secondsSince(began);
    }
  }

  private static double bare(TestDatabase database, String url) throws Exception {
    ProteinCatalogue.TABLES.forEach(database::execute);
    try (Connection connection =
        DriverManager.getConnection(database.url() + "&useBulkStmts=true")) {
      connection.setAutoCommit(false);
      long began = System.nanoTime();
      scan(connection, url);
      connection.commit();
      return Lab.secondsSince(began);
    }
  }

  /** The baseline: a StAX scan written for this one document, and the driver's bulk insert. */
  private static void scan(Connection connection, String url) throws Exception {
    XMLInputFactory factory = new WstxInputFactory();
    factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
    try (InputStream in = URI.create(url).toURL().openStream();
        PreparedStatement protein =
            connection.prepareStatement("INSERT INTO proteins VALUES (?,?,?,?,?,?,?)");
        PreparedStatement author =
            connection.prepareStatement("INSERT INTO protein_authors VALUES (?,?,?)")) {
      XMLStreamReader xml = factory.createXMLStreamReader(in);
      long id = 0;
      int place = 0;
      long authors = 0;
      while (xml.hasNext()) {
        switch (xml.next() == XMLStreamReader.START_ELEMENT ? xml.getLocalName() : "") {
          case "entry" -> {
            id = Long.parseLong(xml.getAttributeValue(0));
            place = 0;
            protein.setLong(1, id);
            protein.setObject(5, LocalDate.parse(xml.getAttributeValue(1)));
          }
          case "accession" -> protein.setString(2, xml.getElementText());
          case "name" -> protein.setString(3, xml.getElementText());
          case "scientific" -> protein.setString(4, xml.getElementText());
          case "sequence" -> {
            protein.setInt(6, Integer.parseInt(xml.getAttributeValue(0)));
            protein.setString(7, xml.getElementText());
            protein.addBatch();
          }
          case "author" -> {
            author.setLong(1, id);
            author.setInt(2, ++place);
            author.setString(3, xml.getElementText());
            author.addBatch();
            if (++authors % 5_000 == 0) {
              protein.executeBatch();
              author.executeBatch();
            }
          }
          default -> {}
        }
      }
      protein.executeBatch();
      author.executeBatch();
    }
  }
}
