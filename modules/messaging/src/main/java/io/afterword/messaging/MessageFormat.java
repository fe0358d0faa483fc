package io.afterword.messaging;

import static java.util.Objects.requireNonNullElse;

import io.afterword.xml.XmlFault;
import io.afterword.xml.XmlValidator;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Function;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;

/** What a queue demands of its messages. One that breaks it becomes a dead letter. */
public final class MessageFormat {
  private static final MessageFormat TEXT = new MessageFormat("text", body -> Optional.empty());
  private static final MessageFormat JSON = new MessageFormat("json", MessageFormat::jsonFault);
  private static final JsonFactory PARSERS = new JsonFactory();

  private final String name;
  private final Function<String, Optional<String>> check;

  private MessageFormat(String name, Function<String, Optional<String>> check) {
    this.name = name;
    this.check = check;
  }

  /** Anything. */
  public static MessageFormat text() {
    return TEXT;
  }

  /** One well-formed JSON value. */
  public static MessageFormat json() {
    return JSON;
  }

  /** A well-formed XML document. */
  public static MessageFormat xml() {
    return xml("xml", XmlValidator.wellFormed());
  }

  /** XML that is valid under this schema file, which may include other local files. */
  public static MessageFormat xmlSchema(Path xsd) {
    return xml("xml-schema", XmlValidator.schema(xsd));
  }

  /** XML that is valid under the schema with this text. */
  public static MessageFormat xmlSchema(String xsd) {
    return xml("xml-schema", XmlValidator.schema(xsd));
  }

  /** {@code text}, {@code json}, {@code xml} or {@code xml-schema}. */
  public String name() {
    return name;
  }

  /** The first fault with its position, quoting no value; empty if the message is valid. */
  public Optional<String> fault(String body) {
    return check.apply(body);
  }

  private static MessageFormat xml(String name, XmlValidator validator) {
    return new MessageFormat(name, body -> validator.check(body).map(XmlFault::toString));
  }

  private static Optional<String> jsonFault(String body) {
    try (JsonParser parser = PARSERS.createParser(ObjectReadContext.empty(), body)) {
      try {
        if (parser.nextToken() == null) {
          return at(parser.currentLocation(), "expected a value, found none");
        }
        parser.skipChildren();
        return parser.nextToken() == null
            ? Optional.empty()
            : at(parser.currentTokenLocation(), "expected the end, found a second value");
      } catch (StreamConstraintsException e) {
        return at(parser.currentLocation(), e.getOriginalMessage());
      } catch (JacksonException e) {
        // The parser's own words quote the message.
        return at(
            requireNonNullElse(e.getLocation(), parser.currentLocation()),
            body.startsWith("\uFEFF")
                ? "expected a value, found a byte-order mark"
                : "the message is not well-formed");
      }
    }
  }

  private static Optional<String> at(TokenStreamLocation place, String reason) {
    return Optional.of(
        "JSON line %s, column %s: %s".formatted(place.getLineNr(), place.getColumnNr(), reason));
  }
}
