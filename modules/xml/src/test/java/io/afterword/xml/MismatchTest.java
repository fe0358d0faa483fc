package io.afterword.xml;

import static io.afterword.xml.XmlLevel.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A document that does not fit its mapping is a fault; an empty one is not. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class MismatchTest {
  private final TestDatabase database = MariaDbServer.shared().newDatabase();

  @BeforeEach
  void createTable() {
    database.execute("CREATE OR REPLACE TABLE t (id INT, name VARCHAR(20))");
  }

  @AfterAll
  void close() {
    database.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          /list/item      | <list><Item id='1'/></list>                              | <Item>
          /list/item      | <list><item id='1'/><ITEM id='2'/></list>                | <ITEM>
          //item          | <a><b><Item id='1'/></b></a>                             | <Item>
          /a/list/item    | <a><List><item id='1'/></List></a>                       | <List>
          /list/item      | <list><x:Item xmlns:x='urn:x'/></list>                   | <x:Item> in the namespace urn:x
          /list/item      | <list><items><item/></items></list>                      | <item> in no namespace at /list/items/item
          /list/item      | <list><product id='1'/></list>                           | <product>
          /list/item      | <list><entry/><entry/></list>                            | <entry>
          /list/item      | <list><v/><row><name/></row><row><name/></row></list>    | <row>
          /a/list/item    | <a><all><product id='1'/><product id='2'/></all></a>     | <product>
          //item          | <list><product id='1'/><product id='2'/></list>          | <product>
          """)
  void recordsThatThePathMissesAreShown(String path, String xml, String found) {
    assertFault(XmlMapping.of(level(path, "name")), xml, path, "found " + found);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          /list/item         | <list/>
          /list/item         | <list> <!-- none today --> </list>
          /list/item         | <list><count>0</count></list>
          /list/item         | <list><header><sent>today</sent></header><count>0</count></list>
          /list/item[@id=2]  | <list><item id='1'><name>a</name></item></list>
          /a/list/item       | <a><header><f/><f/></header><list/></a>
          //item             | <rss><channel><name>News</name></channel></rss>
          /rss/channel/item  | <rss><channel><name/><category/><category/><image><name/></image><skipHours><hour/><hour/></skipHours></channel></rss>
          """)
  void anEmptyListLoadsNothing(String path, String xml) throws Exception {
    assertThat(load(XmlMapping.of(level(path, "name")), xml)).isEqualTo("[]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          name                   | <item id='2'><Name>secret</Name></item>               | <Name> in no namespace
          name                   | <item id='2'><name xmlns='urn:x'>secret</name></item> | <name> in the namespace urn:x
          name                   | <item ID='2'><name>secret</name></item>               | @ID
          normalize-space(name)  | <item id='2'><NAME>secret</NAME></item>               | <NAME>
          a/name[1]              | <item id='2'><a><Name>secret</Name></a></item>        | <Name>
          a[@k = 'v']            | <item id='2'><a K='v'>secret</a></item>               | @K
          sum(.//n)              | <item id='2'><a><N>1</N></a></item>                   | <N>
          """)
  void aColumnThatMissesByCaseOrNamespaceIsShown(String column, String item, String found) {
    assertFault(
        XmlMapping.of(level("/list/item", column)),
        "<list><item id='1'><name>a</name></item>\n" + item + "</list>",
        "line 2",
        "found " + found);
  }

  @Test
  void nestedLevelsConditionsAndFurtherTopLevelsAreCheckedToo() {
    assertFault(
        XmlMapping.of(rows("/order").nested(level("item", "name"))),
        "<order><Item id='1'/></order>",
        "rows 'item'",
        "found <Item>");
    assertFault(
        XmlMapping.of(level("/list/item[@paid]", "name")),
        "<list><item id='1' Paid='y'/></list>",
        "found @Paid");
    assertFault(
        XmlMapping.builder().level(level("/r/a", "name")).level(level("/r/b", "name")).build(),
        "<r><a id='1'/><b xmlns='urn:x' id='2'/></r>",
        "/r/b",
        "urn:x");
  }

  @Test
  void rowsInWhichNoColumnEverMatchesAreShown() {
    assertFault(
        XmlMapping.of(level("/list/item", "name")),
        "<list><item no='1'><title>secret</title></item></list>",
        "found @no, <title>");
  }

  @Test
  void optionalValuesAndNamesakesElsewhereAreNoFault() throws Exception {
    String xml =
        """
        <list xmlns:x="urn:x">
          <item id="1" xml:id="a"><name>a</name><x:name>b</x:name></item>
          <item id="2"><maker><Name>c</Name></maker></item>
          <item xml:id="b"><other/></item>
          <x:item/>
        </list>""";
    assertThat(load(XmlMapping.of(level("/list/item", "name")), xml))
        .isEqualTo("[[null, null], [1, a], [2, null]]");
  }

  @Test
  void aNamesakeCanBeMappedOrIgnored() throws Exception {
    String xml = "<list xmlns:x='urn:x'><Item/><item id='1'><x:name>a</x:name></item></list>";
    load(
        XmlMapping.builder()
            .level(level("/list/item", "name"))
            .ignore("Item")
            .ignore("x:name")
            .build(),
        xml);
    XmlMapping.Builder both =
        XmlMapping.builder()
            .namespace("y", "urn:x")
            .level(level("/list/item", "(name, y:name)[1]"));
    assertThat(load(both.ignore("Item").build(), xml)).isEqualTo("[[1, null], [1, a]]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          <item id='10'/><item xmlns='urn:x' id='11'/>           | <item> in the namespace urn:x | item
          <item id='2'/><group><item id='3'/></group>            | at /list/group/item           | item
          <group><item><name>secret</name></item></group><item/> | at /list/group/item           | item
          <item><id>5</id><name>secret</name></item>             | found <id>                    | id
          <item id='1'><name/></item><item id='2' name='secret'/> | found @name                  | name
          <item id='4'><info><name>secret</name></info></item>   | found it inside <info>        | info
          <item id='4'><meta><tags><tag/></tags></meta></item>   | found it inside <meta>        | meta
          <item id='9'><tag>secret</tag></item>                  | found <tag> directly          | tag
          """)
  void contentInAnotherPlaceIsShownUnlessIgnored(String content, String found, String name)
      throws Exception {
    String xml = "<list>" + content + "</list>";

    assertFault(tagged().build(), xml, found, "add \"" + name + "\"");
    assertThat(load(tagged().ignore(name).build(), xml)).isNotEqualTo("[]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "<item id='1'/><menu><item>Open</item></menu>",
        "<item id='1' name='short'><id>x</id><name>a</name></item>",
        "<item id='1' xmlns:x='urn:x' x:name='a'><x:id/></item>",
        "<item id='1'><maker><name>b</name></maker></item><item id='2'><name>a</name></item>",
        "<item id='1'><maker id='7'><name>b</name></maker></item>",
        "<item id='1'><makers><maker><name>b</name></maker></makers></item>",
        "<item id='1'><tags><name>b</name></tags></item>",
        "<item><name>a</name><maker id='7'/></item>",
        "<item id='1'><tag>git</tag></item><item id='2'><tags><tag>a</tag></tags></item>"
      })
  void ordinaryNamesakesAreNoFault(String content) throws Exception {
    assertThat(load(tagged().build(), "<list>" + content + "</list>")).isNotEqualTo("[]");
  }

  @Test
  void anotherListAndWhatAnotherPathReadsAreNoFault() throws Exception {
    load(
        XmlMapping.of(level("/db/new/item", "maker/name")),
        "<db><new><item id='1'><name>a</name></item></new><old><item id='2'/></old></db>");
    load(
        XmlMapping.of(level("/list/item", "name").nested(level("aliases/name", "."))),
        "<list><item id='3'><name>c</name></item></list>");
    assertThat(
            load(
                XmlMapping.builder()
                    .level(level("/r/a", "name"))
                    .level(level("/r/b", "name"))
                    .level(level("/r/old/a/part", "name"))
                    .build(),
                "<r b='0'><a id='4'/><old><a id='0'><part id='5'/></a></old></r>"))
        .isEqualTo("[[1, null], [3, c], [4, null], [5, null]]");
  }

  @Test
  void aSecondListInAnotherNamespaceIsShown() {
    assertFault(
        XmlMapping.of(level("/a/list/item", "name")),
        "<a><list><item id='1'/></list><list xmlns='urn:x'><item id='2'/></list></a>",
        "found <item> in the namespace urn:x");
  }

  private static XmlMapping.Builder tagged() {
    return XmlMapping.builder()
        .level(level("/list/item", "name").nested(rows("tags/tag").into("t").column("name", ".")));
  }

  private static XmlLevel level(String path, String name) {
    return rows(path).into("t").column("id", "@id").column("name", name);
  }

  private void assertFault(XmlMapping mapping, String xml, String... parts) {
    assertThatThrownBy(() -> load(mapping, xml))
        .isInstanceOf(InvalidXmlException.class)
        .hasMessageContainingAll(parts)
        .hasMessageNotContaining("secret");
    assertThat(database.number("SELECT COUNT(*) FROM t")).isZero();
  }

  private String load(XmlMapping mapping, String xml) throws Exception {
    Transactions.run(database, connection -> mapping.load(connection, xml));
    return database.rows("SELECT * FROM t ORDER BY 1, 2").toString();
  }
}
