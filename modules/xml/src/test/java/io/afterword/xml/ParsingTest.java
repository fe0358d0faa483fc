package io.afterword.xml;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.fixtures.TestDatabase;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ParsingTest {
  private static final XmlLevel LEVEL = XmlLevel.rows("/r").into("t").column("v", ".");

  private final TestDatabase database = TestDatabase.h2();

  @BeforeEach
  void createTable() {
    database.execute("CREATE TABLE t (v VARCHAR)");
  }

  @AfterEach
  void close() {
    database.close();
  }

  @ParameterizedTest
  @CsvSource({
    "UTF-8,false,é😀",
    "UTF-8,true,é",
    "UTF-16LE,true,é😀",
    "UTF-16BE,true,é",
    "UTF-32BE,true,é",
    "ISO-8859-1,false,é",
    "windows-1252,false,€",
    "Shift_JIS,false,日本",
    "IBM037,false,é"
  })
  void readsAnyDeclaredEncodingPlainOrGzipped(String encoding, boolean mark, String text)
      throws Exception {
    String xml =
        "%s<?xml version=\"1.0\" encoding=\"%s\"?>\r\n<r>%s\r\n<![CDATA[<&>]]></r>\r\n"
            .formatted(mark ? "\uFEFF" : "", encoding.replaceFirst("[BL]E$", ""), text);
    byte[] bytes = xml.getBytes(Charset.forName(encoding));
    load(XmlMapping.of(LEVEL), bytes);
    load(XmlMapping.of(LEVEL), gzip(bytes));
    assertThat(database.strings("SELECT v FROM t")).containsExactly(text + "\n<&>", text + "\n<&>");
  }

  @ParameterizedTest
  @CsvSource({
    "UTF-8,'',''",
    "ISO-8859-1,'',''",
    "UTF-8,\uFEFF,''",
    "UTF-8,'',\uFEFF",
    "UTF-16,'',''"
  })
  void blankLinesMayPrecedeTheDeclaration(String encoding, String before, String after)
      throws Exception {
    String start =
        "%s\r\n \t\n%s<?xml version='1.0' encoding='%s'?>\n".formatted(before, after, encoding);
    String xml = start + "<r>é</r>";
    load(XmlMapping.of(LEVEL), xml.getBytes(Charset.forName(encoding)));
    Transactions.run(database, connection -> XmlMapping.of(LEVEL).load(connection, xml));
    assertThat(database.strings("SELECT v FROM t")).containsExactly("é", "é");
    assertThat(XmlValidator.wellFormed().check(start + "<r></x>").orElseThrow().line())
        .isEqualTo(4);
  }

  @Test
  void aDeclarationAfterOtherTextIsExplained() {
    assertThatThrownBy(() -> load("<!-- note --><?xml version='1.0'?><r/>"))
        .hasMessageContaining("only blank space may come before");
  }

  @Test
  void externalDtdIsNotReadAndExternalEntitiesAreRefused(@TempDir Path folder) throws Exception {
    URI file = Files.writeString(folder.resolve("x"), "private, and no DTD").toUri();
    load(
        "<!DOCTYPE r SYSTEM '%s' [<!ENTITY e 'own'>]><r>%s</r>".formatted(file, "&e;".repeat(500)));
    assertThatThrownBy(
            () -> load("<!DOCTYPE r [<!ENTITY e SYSTEM '%s'>]><r>&e;</r>".formatted(file)))
        .isInstanceOf(InvalidXmlException.class)
        .hasMessageContaining("external entity");
    assertThatThrownBy(
            () -> load("<!DOCTYPE r [<!ENTITY %% e SYSTEM '%s'> %%e;]><r>&x;</r>".formatted(file)))
        .isInstanceOf(InvalidXmlException.class)
        .hasMessageContaining("entity");
    assertThat(database.strings("SELECT v FROM t")).containsExactly("own".repeat(500));
  }

  @Test
  void expansionNestingAndNamesHaveLimits() {
    String doubling =
        IntStream.range(1, 12)
            .mapToObj(i -> "<!ENTITY e%d '%s'>".formatted(i, ("&e" + (i - 1) + ";").repeat(10)))
            .collect(joining());
    Map.of(
            "<!DOCTYPE r [<!ENTITY e0 ''>" + doubling + "]><r>&e11;</r>",
            "entity expansion",
            "<!DOCTYPE r [<!ENTITY e '"
                + "x".repeat(100_000)
                + "'>]><r>"
                + "&e;".repeat(300)
                + "</r>",
            "entity expansion",
            "<r>".repeat(201) + "</r>".repeat(201),
            "Depth",
            "<r><?p " + "x".repeat(9_000_000) + "?></r>",
            "longer than",
            "<r>"
                + IntStream.range(0, 10_001).mapToObj("<n%d/>"::formatted).collect(joining())
                + "</r>",
            "different names")
        .forEach(
            (xml, reason) ->
                assertThatThrownBy(() -> load(xml))
                    .isInstanceOf(InvalidXmlException.class)
                    .hasMessageContaining(reason));
  }

  @Test
  void recordsAndUnzippedDocumentsHaveLimits() throws Exception {
    byte[] xml = gzip(("<r>" + "<a/>".repeat(10_000) + "</r>").getBytes(UTF_8));
    assertThatThrownBy(
            () -> load(XmlMapping.builder().level(LEVEL).maxRecordBytes(9_000).build(), xml))
        .isInstanceOf(InvalidXmlException.class)
        .hasMessageContaining("maxRecordBytes");
    assertThatThrownBy(
            () -> load(XmlMapping.builder().level(LEVEL).maxDocumentBytes(9_000).build(), xml))
        .isInstanceOf(InvalidXmlException.class)
        .hasMessageContaining("maxDocumentBytes");
  }

  @Test
  void longTextIsNotTakenForALongToken() throws Exception {
    String text = "x".repeat(9_000_000);
    load("<r>" + text + "<![CDATA[" + text + "]]></r>");
    assertThat(database.number("SELECT LENGTH(v) FROM t")).isEqualTo(18_000_000);
  }

  @Test
  void damagedBytesAreFaultsOfTheDocument() throws Exception {
    byte[] zipped = gzip("<r>some text</r>".getBytes(UTF_8));
    Map.of(
            Arrays.copyOf(zipped, zipped.length - 3),
            "gzip",
            new byte[0],
            "EOF",
            "<r/><r/>".getBytes(UTF_8),
            "multiple roots",
            "<?xml version='1.0' encoding='none'?><r/>".getBytes(UTF_8),
            "encoding")
        .forEach(
            (xml, reason) ->
                assertThatThrownBy(() -> load(XmlMapping.of(LEVEL), xml))
                    .isInstanceOf(InvalidXmlException.class)
                    .hasMessageContaining(reason));
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "Shift_JIS", "windows-1252"})
  void bytesOutsideTheEncodingAreLocated(String encoding) {
    String xml =
        "<?xml version='1.0' encoding='%s'?><r>%s ab\u0081 </r>"
            .formatted(encoding, "line\n".repeat(5_000));
    assertThatThrownBy(
            () -> load(XmlMapping.of(LEVEL), xml.getBytes(Charset.forName("ISO-8859-1"))))
        .isInstanceOf(InvalidXmlException.class)
        .hasMessageContainingAll("line 5001, column 4", "encoding");
  }

  static byte[] gzip(byte[] bytes) throws IOException {
    ByteArrayOutputStream zipped = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(zipped)) {
      out.write(bytes);
    }
    return zipped.toByteArray();
  }

  private void load(String xml) throws Exception {
    load(XmlMapping.of(LEVEL), xml.getBytes(UTF_8));
  }

  private void load(XmlMapping mapping, byte[] xml) throws Exception {
    Transactions.run(
        database, connection -> mapping.load(connection, new ByteArrayInputStream(xml)));
  }
}
