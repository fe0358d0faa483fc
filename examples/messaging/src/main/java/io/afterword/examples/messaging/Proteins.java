package io.afterword.examples.messaging;

import io.afterword.core.Afterword;
import io.afterword.core.Trigger;
import io.afterword.fixtures.FileServer;
import io.afterword.fixtures.ProteinCatalogue;
import io.afterword.fixtures.TestDatabase;
import io.afterword.xml.XmlHandler;
import io.afterword.xml.XmlLevel;
import io.afterword.xml.XmlMapping;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A row names a catalogue on a web server; its entries are loaded and counted on the row. */
public final class Proteins {
  private static final XmlMapping MAPPING =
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

  private Proteins() {}

  /**
   * Makes the tables, and starts an engine that loads each row of {@code imports} from this URL.
   */
  public static Afterword start(TestDatabase database, String url) {
    ProteinCatalogue.TABLES.forEach(database::execute);
    database.execute(
        "CREATE TABLE imports (id INT AUTO_INCREMENT PRIMARY KEY, url VARCHAR(200), proteins INT, authors INT)");
    XmlHandler handler =
        XmlHandler.builder(MAPPING)
            .urlColumn("url")
            .allow(url)
            .count("proteins", "proteins")
            .count("authors", "protein_authors")
            .build();
    return Afterword.builder(database.dataSource())
        .trigger(Trigger.named("load").table("imports").columns("url").handle(handler))
        .start();
  }

  static void run(TestDatabase database) throws IOException {
    Path file = Files.createTempFile("catalogue", ".xml");
    try {
      ProteinCatalogue.write(file, 2 << 20, 200_000);
      load(database, file);
    } finally {
      Files.delete(file);
    }
  }

  static void load(TestDatabase database, Path file) throws IOException {
    try (FileServer server = FileServer.of(file);
        Afterword afterword = start(database, server.url())) {
      System.out.printf("Importing a generated catalogue of %,d bytes.%n", Files.size(file));
      database.execute("INSERT INTO imports (url) VALUES (?)", server.url());
      afterword.awaitIdle(Demo.PATIENCE);
    }
    Demo.show(database, "SELECT * FROM imports");
    Demo.show(database, "SELECT id, name, created, residues FROM proteins LIMIT 3");
    Demo.show(database, "SELECT * FROM protein_authors LIMIT 3");
  }
}
