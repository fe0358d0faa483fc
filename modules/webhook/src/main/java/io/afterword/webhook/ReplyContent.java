package io.afterword.webhook;

import io.afterword.xml.InvalidXmlException;
import io.afterword.xml.XmlDocument;
import java.math.BigDecimal;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/** The body of a reply or a callback, parsed when it is first read as JSON or XML. Not shared. */
final class ReplyContent implements ReplyValues {

  private final Source source;
  private final Supplier<JsonNode> jsonParser;
  private final XmlSource xmlParser;
  private final Supplier<String> decoder;
  private @Nullable JsonNode json;
  private @Nullable XmlDocument xml;

  /**
   * @param absent as in "204 No Content", where every path is missing
   * @param credential the one that its request carried, which it may echo
   */
  private record Source(boolean absent, boolean empty, String type, @Nullable String credential) {}

  private interface XmlSource {
    XmlDocument parse() throws InvalidXmlException;
  }

  private ReplyContent(
      Source source, Supplier<JsonNode> jsonParser, XmlSource xmlParser, Supplier<String> decoder) {
    this.source = source;
    this.jsonParser = jsonParser;
    this.xmlParser = xmlParser;
    this.decoder = decoder;
  }

  static ReplyContent of(Reply reply, @Nullable String credential) {
    return new ReplyContent(
        new Source(reply.status() == 204, reply.isEmpty(), reply.type(), credential),
        reply::json,
        () -> XmlDocument.parse(reply.bytes(), reply.charset()),
        reply::text);
  }

  static ReplyContent ofCallback(String body) {
    Supplier<JsonNode> json =
        () -> {
          JsonNode document = Json.parseOrMissing(body);
          if (document.isMissingNode()) {
            throw EarlyOutcome.fail("The callback is not JSON");
          }
          return document;
        };
    return new ReplyContent(
        new Source(false, body.isEmpty(), "", null),
        json,
        () -> XmlDocument.parse(body),
        () -> body);
  }

  /** One item of a batch's reply. */
  ReplyContent item(JsonNode item) {
    Supplier<String> text = () -> item.isString() ? item.stringValue() : item.toString();
    return new ReplyContent(
        new Source(false, false, "", source.credential()),
        () -> item,
        () -> XmlDocument.parse(text.get()),
        text);
  }

  @Override
  public JsonNode at(ReplyPath path) {
    JsonNode found = path.in(this);
    if (path.selectsSeveral(found)) {
      throw EarlyOutcome.fail(
          "The reply has %d values at \"%s\"; pick one, as in (//name)[1], or use string-join"
              .formatted(found.size(), path));
    }
    return found;
  }

  boolean isEmpty() {
    return source.empty();
  }

  Stream<String> credential() {
    return Stream.ofNullable(source.credential());
  }

  JsonNode json() {
    if (json == null) {
      json = jsonParser.get();
    }
    return json;
  }

  JsonNode text() {
    return source.absent() ? Json.MAPPER.missingNode() : Json.MAPPER.stringNode(decoder.get());
  }

  /** An array stands for several values, which only a reply rule accepts. */
  JsonNode select(String xpath) {
    if (source.absent()) {
      return Json.MAPPER.missingNode();
    }
    HtmlPage.refuse(xml(), source.type(), xpath);
    List<@Nullable Object> found;
    try {
      found = xml().select(xpath);
    } catch (IllegalArgumentException e) {
      throw EarlyOutcome.fail("The reply cannot be read at \"" + xpath + "\"; " + e.getMessage());
    }
    ArrayNode values = Json.MAPPER.createArrayNode();
    for (Object value : found) {
      if (value instanceof Boolean flag) {
        values.add(flag);
      } else if (value instanceof BigDecimal number) {
        values.add(number);
      } else {
        values.add((String) value);
      }
    }
    return values.size() > 1 ? values : values.path(0);
  }

  private XmlDocument xml() {
    if (xml == null) {
      try {
        xml = xmlParser.parse();
      } catch (InvalidXmlException e) {
        // What follows a semicolon is advice on the settings of a load.
        throw EarlyOutcome.fail(
            "The reply is not valid "
                + e.fault()
                    .toString()
                    .replaceFirst("(?s);.*", "")
                    .replaceFirst(" line", " at line"));
      }
    }
    return xml;
  }
}
