package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import org.junit.jupiter.api.Test;

class FeedTest extends ServerCase {
  @Test
  void aFeedLoadsAnEmptyOneIsDoneAndAMismatchIsADeadLetter() throws Exception {
    db.execute("CREATE TABLE feeds (id INT PRIMARY KEY, body TEXT, state TEXT)");
    db.execute("CREATE TABLE posts (title TEXT, author TEXT, sent DATETIME) CHARSET utf8mb4");
    Files.writeString(folder.resolve("letters.dtd"), "<!ENTITY eacute '&#233;'>");
    configure(
        """
        triggers.load { table = feeds, status-column = state
          xml {
            document-column = body, dtd = letters.dtd, ignore = "itunes:author"
            mapping { rows = /rss/channel/item, into = posts
              columns { title = title, author = author, sent = pubDate } }
          } }""");
    String feed =
        """

        <?xml version="1.0"?>
        <rss xmlns:itunes="urn:itunes"><channel><title>News</title><link>x</link>%s</channel></rss>""";
    String item =
        """
        <item><title>Caf&eacute;</title><itunes:author>A</itunes:author>
          <pubDate>Mon, 04 Mar 2024 15:30:00 +0100</pubDate></item>""";
    run();
    db.execute(
        "INSERT INTO feeds (id, body) VALUES (1, ?), (2, ?), (3, ?)",
        feed.formatted(item),
        feed.formatted(""),
        feed.formatted(item.replace("pubDate", "pubdate")));

    awaitRows("feeds", "state = IF(id = 3, 'failed', 'done')", 3);
    assertThat(db.strings("SELECT CONCAT_WS(' ', title, author, sent) FROM posts"))
        .containsExactly("Café 2024-03-04 14:30:00");
    assertThat(json("dead-letters", "list", "load").toString()).contains("found <pubdate>");
  }
}
