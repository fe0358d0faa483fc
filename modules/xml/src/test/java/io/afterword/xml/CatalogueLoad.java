package io.afterword.xml;

import com.ctc.wstx.stax.WstxInputFactory;
import com.sun.net.httpserver.HttpServer;
import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.fixtures.ProteinCatalogue;
import io.afterword.fixtures.TestDatabase;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamReader;

/**
 * Times the protein catalogue's load. Arguments: a JDBC URL, a file, and "handler" or "bare" for
 * each run.
 */
final class CatalogueLoad {
  static final XmlMapping MAPPING =
      XmlMapping.of(
          XmlLevel.rows("/catalogue/entry")
              .into("proteins")
              .column("id", "@id")
              .column("accession", "accession")
              .column("name", "name")
              .column("organism", "organism/scientific")
              .column("created", "@created")
              .column("residues", "sequence/@length")
              .column("sequence", "sequence")
              .nested(
                  XmlLevel.rows("reference/authors/author")
                      .into("protein_authors")
                      .fromParent("protein_id", "id")
                      .column("place", "position()")
                      .column("name", ".")));

  private CatalogueLoad() {}

  public static void main(String[] arguments) throws Exception {
    Path file = Path.of(arguments[1]);
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext(
        "/",
        exchange -> {
          exchange.sendResponseHeaders(200, Files.size(file));
          try (OutputStream body = exchange.getResponseBody()) {
            Files.copy(file, body);
          }
        });
    server.start();
    String url = "http://127.0.0.1:" + server.getAddress().getPort() + "/catalogue.xml";
    try {
      for (String way : List.of(arguments).subList(2, arguments.length)) {
        time(way, arguments[0], url);
      }
    } finally {
      server.stop(0);
    }
  }

  private static void time(String way, String jdbcUrl, String url) throws Exception {
    boolean bare = way.equals("bare");
    try (TestDatabase database =
        new TestDatabase(way, jdbcUrl + (bare ? "&useBulkStmts=true" : ""))) {
      database.execute("DROP TABLE IF EXISTS proteins, protein_authors");
      ProteinCatalogue.TABLES.forEach(database::execute);
      XmlHandler handler = XmlHandler.builder(MAPPING).urlColumn("url").allow(url).build();
      long start = System.nanoTime();
      if (bare) {
        Transactions.run(database, connection -> bare(connection, url));
      } else {
        Transactions.apply(
            database,
            handler.handle(Change.builder(Operation.INSERT, Row.of(Map.of("url", url))).build()));
      }
      System.out.printf("%s: %d ms%n", way, (System.nanoTime() - start) / 1_000_000);
    }
  }

  /** The baseline: a StAX scan written for this one document, and the driver's bulk insert. */
  private static void bare(Connection connection, String url) throws Exception {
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
