package io.afterword.xml;

import static io.afterword.xml.XmlLevel.rows;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.sql.Connection;
import java.sql.SQLDataException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(strings = {"mariadb", "h2"})
class XmlMappingTest {
  private static final XmlMapping ITEMS =
      XmlMapping.of(
          rows("/list/item")
              .into("items")
              .column("id", "@id")
              .column("name", "name")
              .column("price", "price"));

  private final TestDatabase database;

  XmlMappingTest(String kind) {
    database = kind.equals("h2") ? TestDatabase.h2() : MariaDbServer.shared().newDatabase();
    database.execute(
        "CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL, price DECIMAL(6,2))");
  }

  @AfterEach
  void close() {
    database.close();
  }

  @Test
  void nestedLevelsCarryColumnsOfParentsAncestorsAndTheSourceRow() throws Exception {
    database.execute(
        "CREATE TABLE invoices (no INT PRIMARY KEY, batch VARCHAR(9), message BIGINT)");
    database.execute(
        "CREATE TABLE addresses (no INT, n INT, kind VARCHAR(9), city VARCHAR(9), FOREIGN KEY (no) REFERENCES invoices (no))");
    XmlMapping mapping =
        XmlMapping.builder()
            .defaultNamespace("urn:billing")
            .namespace("g", "urn:geo")
            .level(
                rows("/batch/invoice[@state != 'void']")
                    .into("invoices")
                    .column("no", "@no")
                    .column("batch", "../@name")
                    .fromRow("message", "id")
                    .nested(
                        rows("g:address")
                            .into("addresses")
                            .fromParent("no", "no")
                            .column("n", "position()")
                            .column("kind", "@g:kind")
                            .column("city", "g:city")))
            .build();
    String xml =
        """
        <batch xmlns="urn:billing" xmlns:x="urn:geo" name="may">
          <invoice no="1" state="due">
            <x:address x:kind="bill"><x:city>Leeds</x:city></x:address>
            <address xmlns="urn:geo" x:kind="ship"><city>York</city></address>
          </invoice>
          <invoice no="2" state="void"><x:address/></invoice>
          <invoice no="3" state="paid"><address/><x:address x:kind="bill"/></invoice>
        </batch>
        """;
    Transactions.run(
        database,
        connection ->
            assertThat(mapping.load(connection, xml, Row.of(Map.of("id", 9L))))
                .isEqualTo(Map.of("invoices", 2L, "addresses", 3L)));

    assertThat(mapping.rowColumns()).containsExactly("id");
    assertThat(text("invoices")).isEqualTo("[[1, may, 9], [3, may, 9]]");
    assertThat(text("addresses"))
        .isEqualTo("[[1, 1, bill, Leeds], [1, 2, ship, York], [3, 1, bill, null]]");
  }

  @Test
  void valuesTakeTheTypesOfTheirColumns() throws Exception {
    database.execute(
        "CREATE TABLE t (a BIGINT, b DECIMAL(30,1), c DOUBLE, d BOOLEAN, e DATE, f TIME, g %s, h VARBINARY(9), i INT, j VARCHAR(9), k VARCHAR(9), l VARCHAR(9), m INT)"
            .formatted(dateTimeType()));
    XmlLevel level =
        rows("/r").into("t").column("l", "a", XmlType.INTEGER).column("m", "c * 10000");
    for (String name : "a b c d e f g h i j k".split(" ")) {
      level = level.column(name, name);
    }
    load(
        XmlMapping.of(level),
        """
        <r xmlns:s="http://www.w3.org/2001/XMLSchema-instance"><a> +007
        </a><b>12345678901234567890123.50</b><c>1.5e3</c><d>true</d><e>2024-02-29</e><f>23:59:01</f>
        <g>2024-06-01T00:30:00+02:00</g><h>AAH/
        </h><i/><j/><k s:nil="true"/></r>
        """);
    assertThat(
            database.number(
                """
                SELECT COUNT(*) FROM t WHERE a = 7 AND b = 12345678901234567890123.5 AND c = 1500 AND d
                AND e = '2024-02-29' AND f = '23:59:01' AND g = '2024-05-31 22:30:00' AND h = X'0001FF'
                AND i IS NULL AND j = '' AND k IS NULL AND l = '7' AND m = 15000000
                """))
        .isOne();
  }

  @Test
  void aFeedsPubDateIsStoredInUtc() throws Exception {
    database.execute("CREATE TABLE posts (id INT, sent %s)".formatted(dateTimeType()));
    load(
        XmlMapping.of(rows("//item").into("posts").column("id", "guid").column("sent", "pubDate")),
        "<rss><item><guid>1</guid><pubDate>Mon, 04 Mar 2024 15:30:00 EST</pubDate></item></rss>");
    assertThat(database.number("SELECT id FROM posts WHERE sent = '2024-03-04 20:30:00'")).isOne();
  }

  @Test
  void badRowNamesItsPlaceButNotItsValueAndLoadsNothing() {
    Map<String, String> faults =
        Map.of(
            "<item id='secret'><name>a</name></item>", "column 1: column 'id' .* a whole number.*",
            "<item id='0'><price>1,50</price></item>",
                "column 14: column 'price' .* a decimal number.*",
            "<item id='0'><price>1.505</price></item>", "column 14: .* at most 2 decimal places.*",
            "<item id='0'><name/><name/></item>", "column 21: .* found several.*",
            "<item id='0'><name>secret secret secret secret</name></item>",
                "column 1: .* too long in column name.*",
            "<item id='99999999999'><name/></item>", "column 1: .* out of range.*",
            "<item id='0'/>", "column 1: .* required in column name.*",
            "<item id='5'><name/></item>", "column 1: .* duplicate key.*",
            "<item id='0'><name></item>", "column 2\\d: .*close tag.*");
    String good =
        IntStream.rangeClosed(1, 200)
            .mapToObj("<item id='%d'><name/></item>\r\n"::formatted)
            .collect(joining());
    faults.forEach(
        (bad, expected) ->
            assertThatThrownBy(
                    () ->
                        load(
                            ITEMS, "<list>" + good + bad + "\n<item id='-1'><name/></item></list>"))
                .isInstanceOf(SQLDataException.class)
                .hasMessageMatching("XML line 201, " + expected)
                .hasMessageNotContaining("secret")
                .hasNoCause());
    assertThat(text("items")).isEqualTo("[]");
  }

  @Test
  void documentOfAnotherKindIsNotTakenForAnEmptyOne() throws Exception {
    assertThatThrownBy(() -> load(ITEMS, "<html/>")).hasMessageContaining("found <html>");
    assertThatThrownBy(() -> load(ITEMS, "<list xmlns='urn:x'/>")).hasMessageContaining("urn:x");
    assertThatThrownBy(() -> load(ITEMS, "<list><item xmlns='urn:x'/></list>"))
        .hasMessageContaining("urn:x");
    load(ITEMS, "<list/>");
  }

  @Test
  void overlappingMatchesAndLevelsWithoutATableLoseNoRow() throws Exception {
    load(
        XmlMapping.builder()
            .level(rows("//part").into("items").column("id", "position()").column("name", "@n"))
            .level(
                rows("/*/kit")
                    .column("kit", "@n")
                    .nested(
                        rows("tokenize(@ids)")
                            .into("items")
                            .column("id", ".")
                            .fromParent("name", "kit")))
            .build(),
        "<r><part n='a'><part n='b'/></part><kit n='k' ids='8 9'><part n='c'/></kit></r>");
    assertThat(text("items"))
        .isEqualTo("[[1, a, null], [2, b, null], [3, c, null], [8, k, null], [9, k, null]]");
  }

  @Test
  void anyTextSurvivesAcrossManyBatches() throws Exception {
    Random random = new Random(7);
    List<String> pieces =
        List.of("'", "\"", "\\", "?", "<", "&", " ", "\n", "é", "😀", "--", "`", "x");
    List<String> names = new ArrayList<>();
    StringBuilder xml = new StringBuilder("<list>");
    for (int id = 0; id < 12_000; id++) {
      String name =
          random.ints(random.nextInt(8), 0, pieces.size()).mapToObj(pieces::get).collect(joining());
      names.add(name);
      String written =
          random.nextBoolean()
              ? "<![CDATA[" + name + "]]>"
              : name.replace("&", "&amp;").replace("<", "<!-- -->&lt;");
      xml.append("<item id='")
          .append(id)
          .append("'><name>")
          .append(written)
          .append("</name></item>");
    }
    load(ITEMS, xml + "</list>");
    assertThat(database.strings("SELECT name FROM items ORDER BY id")).isEqualTo(names);
  }

  @Test
  void refusesToLoadOutsideATransaction() throws Exception {
    try (Connection connection = database.dataSource().getConnection()) {
      assertThatThrownBy(() -> ITEMS.load(connection, "<list/>"))
          .hasMessageContaining("needs a transaction");
    }
  }

  @Test
  void handlerLoadsAColumnAndWritesTheCountsToItsRow() throws Exception {
    database.execute(
        "CREATE TABLE uploads (shop VARCHAR(9), id INT, loaded INT, PRIMARY KEY (shop, id))");
    database.execute("INSERT INTO uploads VALUES ('a', 1, NULL), ('a', 2, NULL), ('b', 1, NULL)");
    XmlHandler handler =
        XmlHandler.builder(ITEMS).documentColumn("body").count("loaded", "items").build();
    Row row =
        Row.of(
            Map.of(
                "BODY",
                "\uFEFF<?xml version='1.0' encoding='UTF-16'?><list><item id='1'><name>é</name></item></list>"));
    Transactions.apply(
        database,
        handler.handle(
            Change.builder(Operation.INSERT, row)
                .table("uploads")
                .key(Row.of(Map.of("shop", "a", "id", 1L)))
                .build()));

    assertThat(handler.reads()).containsExactly("body");
    assertThat(handler.writes()).containsExactly("loaded");
    assertThat(text("items")).isEqualTo("[[1, é, null]]");
    assertThat(text("uploads")).isEqualTo("[[a, 1, 1], [a, 2, null], [b, 1, null]]");
  }

  private void load(XmlMapping mapping, String xml) throws Exception {
    Transactions.run(database, connection -> mapping.load(connection, xml));
  }

  private String dateTimeType() {
    return database.url().contains(":h2:") ? "TIMESTAMP" : "DATETIME";
  }

  private String text(String table) {
    return database.rows("SELECT * FROM " + table + " ORDER BY 1, 2").toString();
  }
}
