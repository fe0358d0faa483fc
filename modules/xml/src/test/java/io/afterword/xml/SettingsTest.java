package io.afterword.xml;

import static io.afterword.xml.XmlLevel.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
  private static final XmlLevel LEVEL = rows("/a/b").into("t").column("c", ".");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "../head",
        "/a/head",
        "//x",
        "preceding-sibling::b",
        "last()",
        "root()",
        "string(..)",
        "ancestor::a/x",
        "p:x",
        "x[",
        "x/../../y"
      })
  void columnThatCannotBeReadFromOneRecordIsRefused(String xpath) {
    assertThatThrownBy(() -> XmlMapping.of(LEVEL.column("d", xpath)))
        .hasMessageStartingWith("column 'd' of rows '/a/b': ");
  }

  @Test
  void nestedLevelMayLookUpAsFarAsTheRecord() {
    XmlLevel nested = rows("x/y").into("u").column("d", "concat(../../z, ../@n)");
    assertThat(XmlMapping.of(LEVEL.nested(nested)).tables()).containsExactly("t", "u");
    assertThatThrownBy(() -> XmlMapping.of(LEVEL.nested(nested.column("e", "../../../z"))))
        .hasMessageStartingWith("column 'e'");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "b",
        "/a/b[1]",
        "/a/b[position() < 3]",
        "/a/b[../x]",
        "/a[@x]/b",
        "/a/b[@x][1]",
        "/p:a"
      })
  void topLevelThatCannotBeStreamedIsRefused(String path) {
    assertThatThrownBy(() -> XmlMapping.of(rows(path).into("t").column("c", ".")))
        .hasMessageStartingWith("rows '" + path + "': ");
  }

  @Test
  void handlerErrorsNameTheSettingAndNoSecret() {
    Map.<UnaryOperator<XmlHandler.Builder>, String>of(
            builder -> builder, "allow: ",
            builder -> builder.documentColumn("d"), "documentColumn, urlColumn: ",
            builder -> builder.count("n", "other"), "count 'n': ",
            builder -> builder.allow("https://me:secret@files.invalid/"), "allow: ",
            builder -> builder.allow("https://files.invalid/?key=secret"), "allow: ",
            builder -> builder.allow("s3://bucket/"), "allow 's3://bucket/': ",
            builder -> builder.allow("https://files.invalid/", "none"), "allow 'https",
            builder -> builder.credentials("k", Credentials.bearer("secret\nsecret")), "token: ",
            builder ->
                    builder
                        .credentials("k", Credentials.bearer("secret"))
                        .allow("http://files.invalid/", "k"),
                "allow 'http:")
        .forEach(
            (setUp, start) ->
                assertThatThrownBy(
                        () ->
                            setUp
                                .apply(XmlHandler.builder(XmlMapping.of(LEVEL)).urlColumn("u"))
                                .build())
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageStartingWith(start)
                    .hasMessageNotContaining("secret"));
  }

  @ParameterizedTest
  @CsvSource({
    "HTTPS://Files.invalid:443/in/a.xml, true",
    "https://files.invalid.other.invalid/in/a.xml, false",
    "https://myfiles.invalid/in/a.xml, false",
    "https://files.invalid:444/in/a.xml, false",
    "http://files.invalid/in/a.xml, false"
  })
  void prefixCoversItsOwnHostAlone(String url, boolean covered) throws Refusal {
    assertThat(Address.parse("https://files.invalid/in").covers(Address.parse(url)))
        .isEqualTo(covered);
  }
}
