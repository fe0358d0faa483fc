package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FileTest extends ServerCase {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          concurency = 5                 | .concurency: unknown key; did you mean concurrency?
          retry { atempts = 5 }          | .retry.atempts: unknown key; did you mean attempts?
          latestOnly = true              | .latestOnly: unknown key; did you mean latest-only?
          attempts = 5                   | .attempts: expected it inside retry { ... }
          concurrency = many             | .concurrency: expected a whole number, found "many"
          concurrency = 1.5              | .concurrency: expected a whole number, found "1.5"
          concurrency = 99999999999      | .concurrency: expected at most 2147483647
          concurrency = 0                | : concurrency must be from 1 to
          timeout = 30                   | .timeout: expected a time with its unit
          repeatable = maybe             | .repeatable: expected true or false, found "maybe"
          on = [insert, upsert]          | .on: expected one of insert, update, delete, found "upsert"
          on = []                        | .on: expected insert, update or delete, found an empty list
          retry = 5                      | .retry: expected a block { ... }, found a single value
          rate { calls = 5 }             | .rate.period: expected a time
          retention.bytes = 0            | : retention bytes must be
          retry.max-backoff = 1ms        | : max-backoff is below min-backoff
          columns = contry               | : columns names column contry, which table addresses lacks
          error-column = problm          | .error-column: table addresses has no column problm; did you mean problem?
          error-column = lat             | .error-column: expected a text column
          status-column = LAT            | .status-column: column LAT is written twice
          webhook.method = "a b"         | .webhook.method: expected a method
          webhook.write-back.note = x    | .webhook.write-back.note: expected
          webhook.basic.user = me        | .webhook.basic.password: expected a value
          """)
  void aBadKeyIsReportedWithFileLineAndFix(String line, String message) {
    geocoder(line);
    assertThat(afterword("check").refused(2))
        .contains(file() + ":5: triggers.geocode" + message)
        .hasLineCount(1);
  }

  @Test
  void everyProblemIsReportedAtOnceWithoutADatabase() {
    write(
        """
        afterword {
          database { url = "postgres://db/shop" }
          htp { port = 1 }
          triggers.a { webhook { url = "ftp://example.com" } }
          triggers.b { table = b }
        }""");
    assertThat(afterword("run").refused(2).replace(file().toString(), ""))
        .contains(
            ":2: database.url: expected a URL such as",
            ":3: htp: unknown key; did you mean http?",
            ":4: triggers.a.table: expected the name of a table",
            ":4: triggers.a.webhook.url: expected",
            ":5: triggers.b: expected one of webhook, steps, sql and xml, found none")
        .hasLineCount(5);
  }

  @Test
  void aColumnThatOnlyAPlaceholderNamesCannotSlipIntoTheDefaultBody() {
    configure(
        "triggers.t { table = addresses, webhook { url = ${SERVICE}, sql = \"DO {{note}}\" } }");
    assertThat(afterword("check").refused(2)).contains("a placeholder names column note");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "hush!hush",
        "hush:hush",
        "a,hush",
        "\"hush",
        "hush}hush",
        "\"hush\\hush\"",
        "hush'hush$",
        "[hush]"
      })
  void aSyntaxErrorGivesItsLineAndQuotesNoSecret(String password) {
    configure("database.password = " + password);
    assertThat(afterword("check").refused(2))
        .containsPattern("shop.conf:[34]: ")
        .doesNotContain("hush");
  }

  @Test
  void aMissingVariableIsNamed() {
    geocoder("webhook.bearer = ${MAPS_TOKEN}");
    assertThat(afterword("check").refused(2))
        .contains("shop.conf:5: the environment variable MAPS_TOKEN is not set");
  }

  @Test
  void aMissingEmptyOrMisencodedFileIsExplained() throws IOException {
    assertThat(afterword("check").refused(2)).contains("shop.conf: no such file");
    write("");
    assertThat(afterword("check").refused(2)).contains("expected a block afterword");
    write("# A comment\rafterword {}");
    assertThat(afterword("check").refused(2)).contains("found CR alone");
    write("afterword {}\ntriggers.a.table = b");
    assertThat(afterword("check").refused(2))
        .contains(":2: triggers: expected it inside afterword");
    write("a = " + "[".repeat(100_000));
    assertThat(afterword("check").refused(2)).contains("nested too deeply");
    Files.writeString(file(), "afterword {}", java.nio.charset.StandardCharsets.UTF_16);
    assertThat(afterword("check").refused(2)).contains("save the file as UTF-8");
  }

  @Test
  void filesAsPeopleSaveThemGiveTheSamePlan() throws IOException {
    geocoder("on = [insert, update], columns = [country], repeatable = true");
    String clean = Files.readString(file());
    String plan = afterword("plan").ok();
    String json =
        ConfigFactory.parseString(clean.replace("${SERVICE}/find", "\"http://127.0.0.1/\""))
            .root()
            .render(com.typesafe.config.ConfigRenderOptions.concise());

    for (String variant :
        List.of(
            "\uFEFF" + clean.replace("\n", "\r\n"),
            clean.replace("insert, update", "INSERT, Update").replace("true", "True"),
            clean.replace("[country]", "country, concurrency = 100.0"),
            clean.replace("jdbc:mariadb:", "jdbc:mysql:"),
            json,
            "\uFEFF" + json)) {
      write(variant);
      assertThat(afterword("plan").ok()).isEqualTo(plan);
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void aDamagedFileIsAcceptedOrRefusedByName(long seed) throws IOException {
    geocoder("retry { attempts = 3, min-backoff = 1s }, on = [insert], when = \"NEW.id > 0\"");
    String clean = Files.readString(file());
    Random random = new Random(seed);
    String marks = "{}[]\"=:,.$#\n x0-";
    for (int i = 0; i < 25; i++) {
      // Past the database block, so that the damage cannot name another server.
      int at = random.nextInt(clean.indexOf("triggers"), clean.length());
      write(
          clean.substring(0, at)
              + marks.charAt(random.nextInt(marks.length()))
              + clean.substring(at + random.nextInt(2)));
      Result result = afterword("check");
      if (result.code() != 0) {
        assertThat(result.refused(2)).startsWith(file().toString());
      }
    }
  }

  @Test
  void aWrongPasswordOrAnAbsentServerGetsOneLine() {
    configure("database.password = hush, triggers.t { table = addresses, sql = \"DO 1\" }");
    assertThat(afterword("run").refused(3))
        .contains("Access denied")
        .doesNotContain("hush")
        .hasLineCount(1);

    String absent = "jdbc:mariadb://127.0.0.1:" + Ports.free() + "/shop?password=hush";
    assertThat(afterword("init", "t", "--url", absent).refused(3))
        .contains("Connection refused")
        .doesNotContain("hush")
        .hasLineCount(1);
    assertThat(afterword("init", "t", "--url", "jdbc:mariadb://me:hush@127.0.0.1/shop").refused(2))
        .doesNotContain("hush");
  }

  @Test
  void checkAndPlanChangeNothingAndThePlanReplacesInstall() {
    geocoder("");
    assertThat(afterword("check").ok()).contains("OK: geocode");
    String plan = afterword("plan").ok();
    assertThat(db.strings("SHOW TABLES")).containsExactly("addresses");

    MariaDbServer.shared().client(db.name(), plan);
    insert(2);
    geocoder("}, run-ddl = false, tracing {");
    run();
    awaitRows("addresses", "lat = 53.8", 2);
  }

  @Test
  void initWritesAFileThatWorksAndOverwritesNone() throws IOException {
    db.execute("CREATE TABLE `order lines` (id INT PRIMARY KEY, `true` TEXT, `a.b` DOUBLE)");
    String[] init = {
      "init",
      "order lines",
      "--url",
      url() + "?password=&user=root",
      "--watch",
      "TRUE",
      "--webhook",
      service.url(),
      "--write-back",
      "a.b=/location/lat"
    };
    afterword(init).ok();
    assertThat(Files.readString(file())).contains("# Inserts fire the trigger");
    assertThat(afterword(init).refused(1)).contains("exists");

    run();
    db.execute("INSERT INTO `order lines` VALUES (1, 'x', NULL)");
    awaitRows("`order lines`", "`a.b` = 53.8", 1);

    Files.delete(file());
    afterword("init", "addresses", "--url", url(), "--user", "root").ok();
    afterword("check").ok();
  }
}
