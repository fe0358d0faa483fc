package io.afterword.xml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class XmlValidatorTest {
  private static final String XSD =
      """
      <schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:shop" elementFormDefault="qualified">
        <element name="order"><complexType>
          <sequence><element name="count" type="int"/></sequence>
          <attribute name="id" type="int" use="required"/>
        </complexType></element>
      </schema>
      """;

  @Test
  void malformedDocumentHasAPosition() {
    assertThat(XmlValidator.wellFormed().check("<a>\r\n<b/></a>")).isEmpty();
    assertThat(XmlValidator.wellFormed().check("<a>\r\n<b></a>").orElseThrow().line()).isEqualTo(2);
    assertThat(XmlValidator.wellFormed().check("")).isPresent();
  }

  @ParameterizedTest
  @CsvSource({
    "id='1', <count><![CDATA[3]]></count>, ''",
    "id='1', <count>secret</count>, 'line 2, column 14: a value in <count>'",
    "id='secret', <count>3</count>, 'line 1, column 1: a value in <order>'",
    "id='1', <other/>, 'line 2, column 1: cvc-complex-type.2.4.a'",
    "'', <count>3</count>, 'line 1, column 1: cvc-complex-type.4'"
  })
  void schemaFaultHasAPositionAndNoValue(String attribute, String content, String expected) {
    Optional<XmlFault> fault =
        XmlValidator.schema(XSD)
            .check("<order xmlns='urn:shop' %s>\n%s</order>".formatted(attribute, content));
    assertThat(fault.isEmpty()).isEqualTo(expected.isEmpty());
    assertThat(fault.toString()).contains(expected).doesNotContain("secret");
  }

  @Test
  void documentCannotBringItsOwnSchema(@TempDir Path folder) throws IOException {
    Path xsd = Files.writeString(folder.resolve("shop.xsd"), XSD);
    String xml =
        "<order xmlns='urn:shop' xmlns:i='http://www.w3.org/2001/XMLSchema-instance' i:schemaLocation='urn:shop %s' id='1'><count>1</count></order>"
            .formatted(xsd.toUri());
    assertThat(XmlValidator.schema(xsd).check(xml)).isEmpty();
    assertThat(XmlValidator.schema(XSD.replace("urn:shop", "urn:other")).check(xml)).isPresent();
  }

  @Test
  void badSchemaIsRefusedAtOnce() {
    assertThatThrownBy(() -> XmlValidator.schema(XSD.replace("\"int\"/>", "\"none\"/>")))
        .hasMessageStartingWith("schema: line 3");
  }
}
