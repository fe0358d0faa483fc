package io.afterword.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.Programs;
import io.afterword.fixtures.Readme;
import io.afterword.fixtures.TestDatabase;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compiles the README's two Java examples from its text, and runs them on its table. */
class ReadmeJavaTest {
  private static final Pattern TYPE = Pattern.compile("(?m)^public (?:record|class) (\\w+)");
  private static final String IMPORTS =
      """
      package demo;
      import io.afterword.*;
      import io.afterword.core.*;
      import jakarta.persistence.*;
      import java.math.*;
      import org.springframework.stereotype.*;
      """;

  /** What the README leaves to the reader. */
  private static final String MAPS =
      """
      public record Point(double lat, double lon) {}

      @Component
      public class MapsClient {
        Point find(String street, String city) { return new Point(53.8007554, -1.5490774); }
      }
      """;

  @TempDir Path folder;
  @AutoClose final TestDatabase db = MariaDbServer.shared().newDatabase();

  @BeforeEach
  void createTable() {
    db.execute(Readme.block("sql", "CREATE TABLE"));
  }

  @Test
  void plainJava() throws IOException {
    String example = Readme.block("java", "Afterword.builder");
    int start = example.indexOf("try (");

    run(
        example.substring(0, start),
        """
        public class Main {
          public static void main(String[] url) throws Exception {
            var dataSource = new com.zaxxer.hikari.HikariDataSource();
            dataSource.setJdbcUrl(url[0]);
            var maps = new MapsClient();
            %s
              try (var connection = dataSource.getConnection()) {
                connection.createStatement().execute(
                    "INSERT INTO addresses (street, city) VALUES ('1 Main St', 'Leeds')");
              }
              afterword.drain(java.time.Duration.ofMinutes(1));
            }
          }
        }
        """
            .formatted(example.substring(start, example.lastIndexOf('}'))));

    assertThat(coordinates()).containsExactly("53.800755 -1.549077");
  }

  @Test
  void springBoot() throws IOException {
    run(
        Readme.block("java", "@Entity"),
        """
        @org.springframework.boot.autoconfigure.SpringBootApplication
        public class Main {
          public static void main(String[] url) {
            try (var context = org.springframework.boot.SpringApplication.run(Main.class,
                "--spring.datasource.url=" + url[0], "--spring.jpa.hibernate.ddl-auto=validate",
                "--spring.flyway.enabled=false", "--spring.liquibase.enabled=false")) {
              var address = new Address();
              address.street = "1 Main St";
              address.city = "Leeds";
              context.getBean(EntityManagerFactory.class).runInTransaction(em -> em.persist(address));
              context.getBean(io.afterword.spring.AfterwordEngine.class).running().orElseThrow()
                  .drain(java.time.Duration.ofMinutes(1));
            }
          }
        }
        """);

    assertThat(coordinates()).containsExactly("53.800755 -1.549077");
  }

  private void run(String example, String main) throws IOException {
    String classPath = folder + File.pathSeparator + System.getProperty("java.class.path");
    List<String> compile =
        new ArrayList<>(
            List.of(tool("javac"), "-proc:none", "-cp", classPath, "-d", folder.toString()));
    for (String source : String.join("\n", example, MAPS, main).split("\n\n+(?=\\S)", -1)) {
      Matcher type = TYPE.matcher(source);
      assertThat(type.find()).as(source).isTrue();
      compile.add(
          Files.writeString(folder.resolve(type.group(1) + ".java"), IMPORTS + source).toString());
    }
    Programs.run("", compile);
    Programs.run(
        "",
        List.of(tool("java"), "-XX:TieredStopAtLevel=1", "-cp", classPath, "demo.Main", db.url()));
  }

  private List<String> coordinates() {
    return db.strings("SELECT CONCAT(lat, ' ', lon) FROM addresses");
  }

  private static String tool(String name) {
    return Path.of(System.getProperty("java.home"), "bin", name).toString();
  }
}
