package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.fixtures.MariaDbServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SamplesTest extends ServerCase {
  private static final String TABLES =
      """
      CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT, total DECIMAL(9,2),
        payment ENUM('paid', 'declined'), payment_error VARCHAR(200));
      CREATE TABLE products (id INT PRIMARY KEY, name TEXT, price INT, description TEXT, embedding JSON);
      CREATE TABLE imports (id INT PRIMARY KEY, url TEXT, protein_count INT, status TEXT, error TEXT);
      """;

  static List<Path> samples() throws IOException {
    try (Stream<Path> files = Files.list(Path.of(System.getProperty("afterword.root"), "config"))) {
      return files.filter(file -> file.toString().endsWith(".conf")).sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("samples")
  void everySampleInstalls(Path sample) throws IOException {
    MariaDbServer.shared().client(db.name(), TABLES);
    Stream.of("PAY_SECRET", "AI_TOKEN", "DASHBOARD_TOKEN", "S3_KEY", "S3_SECRET")
        .forEach(name -> environment.put(name, "value"));
    environment.put("HOOK_SECRET", "whsec_" + "A".repeat(32));
    environment.put("NODE_HOST", "127.0.0.1");
    String text = Files.readString(sample);
    if (text.contains("cluster-keys")) {
      afterword("cluster-keys", folder.resolve("keys").toString()).ok();
    }
    write(text + "\nafterword.database { url = \"%s\", user = root }".formatted(url()));

    afterword("check").ok();
    assertThat(db.strings("SHOW TABLES LIKE 'afterword%'")).isEmpty();
    afterword("install").ok();
    assertThat(db.strings("SHOW TRIGGERS")).isNotEmpty();
    assertThat(afterword("check").ok()).doesNotContain("Warning");

    afterword("uninstall", "--yes").ok();
    assertThat(db.strings("SHOW TRIGGERS")).isEmpty();
    assertThat(db.strings("SHOW TABLES LIKE 'afterword%'")).isEmpty();
  }
}
