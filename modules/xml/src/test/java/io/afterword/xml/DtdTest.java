package io.afterword.xml;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DtdTest {
  private static final XmlLevel LEVEL =
      XmlLevel.rows("/r").into("t").column("v", ".").column("a", "@a");

  private final TestDatabase database = TestDatabase.h2();
  @TempDir private Path folder;

  @BeforeEach
  void prepare() throws IOException {
    database.execute("CREATE TABLE t (v VARCHAR, a VARCHAR)");
    Files.writeString(
        folder.resolve("letters.ent"),
        "<?xml version='1.0' encoding='ISO-8859-1'?><!ENTITY uuml '&#252;'><!ENTITY eacute 'é'>",
        ISO_8859_1);
  }

  @AfterEach
  void close() {
    database.close();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "<!DOCTYPE r SYSTEM 'elsewhere.dtd'>",
        "<!DOCTYPE r PUBLIC '-//A//B' 'elsewhere.dtd' [<!ENTITY own 'x'>]>",
        "<!DOCTYPE r>",
        ""
      })
  void entitiesComeFromTheNamedDtdAndItsModules(String doctype) throws Exception {
    XmlMapping mapping =
        mapping(
            """
            \uFEFF<!ENTITY % letters SYSTEM "letters.ent"> %letters;
            <!ENTITY lt "&#38;#60;">
            <!ENTITY firm '"M&uuml;ller" &amp; 5&#37;'>""");
    load(mapping, doctype + "<r a='&uuml;'>&firm;&lt;" + "&eacute;".repeat(200) + "</r>");
    assertThat(database.rows("SELECT * FROM t"))
        .containsExactly(List.of("\"Müller\" & 5%<" + "é".repeat(200), "ü"));
  }

  @Test
  void defaultAttributesApplyAndTheDocumentsOwnEntitiesWin() throws Exception {
    load(
        mapping("<!ENTITY e 'theirs'><!ATTLIST r a CDATA '&lt;&amp;\"' b CDATA #REQUIRED>"),
        "<!DOCTYPE r SYSTEM 'r.dtd' [<!ENTITY e 'own'>]><r>&e;</r>");
    assertThat(database.rows("SELECT * FROM t")).containsExactly(List.of("own", "<&\""));
  }

  @Test
  void lettersCanBeUsedWithoutLimitButLongEntitiesCannot() throws Exception {
    load(
        mapping("<!ENTITY uuml '&#252;'>"),
        "<!DOCTYPE r SYSTEM 'r.dtd'><r>" + "&uuml;".repeat(1_100_000) + "</r>");
    assertThat(database.number("SELECT LENGTH(v) FROM t")).isEqualTo(1_100_000);
    XmlMapping wordy = mapping("<!ENTITY e '" + "x".repeat(50_000) + "'>");
    assertThatThrownBy(
            () -> load(wordy, "<!DOCTYPE r SYSTEM 'r.dtd'><r>" + "&e;".repeat(500) + "</r>"))
        .hasMessageContaining("entity expansion");
  }

  @Test
  void aDocumentStillCannotReadFiles() throws Exception {
    XmlMapping mapping = mapping("");
    String xml =
        "<!DOCTYPE r [<!ENTITY e SYSTEM '%s'>]><r>&e;</r>"
            .formatted(folder.resolve("letters.ent").toUri());
    assertThatThrownBy(() -> load(mapping, xml)).hasMessageContaining("external entity");
  }

  @Test
  void anUnknownEntityNamesTheSetting() {
    assertThatThrownBy(() -> load(XmlMapping.of(LEVEL), "<!DOCTYPE r SYSTEM 'r.dtd'><r>&uuml;</r>"))
        .isInstanceOf(InvalidXmlException.class)
        .hasMessageContainingAll("uuml", "mapping's dtd");
  }

  @Test
  void aDtdThatCannotBeReadIsRefusedAtOnce() {
    assertThatThrownBy(() -> XmlMapping.builder().dtd(folder.resolve("gone.dtd")))
        .hasMessageStartingWith("dtd: ")
        .hasMessageContaining("gone.dtd");
    assertThatThrownBy(() -> mapping("\n<!ENTITY e>")).hasMessageContaining("r.dtd, line 2");
    assertThatThrownBy(() -> mapping("<!ENTITY % m SYSTEM 'http://127.0.0.1:1/m'> %m;"))
        .hasMessageContaining("'http' access is not allowed");
  }

  private XmlMapping mapping(String dtd) throws IOException {
    Path file = Files.writeString(folder.resolve("r.dtd"), dtd);
    return XmlMapping.builder().level(LEVEL).dtd(file).build();
  }

  private void load(XmlMapping mapping, String xml) throws Exception {
    Transactions.run(database, connection -> mapping.load(connection, xml));
  }
}
