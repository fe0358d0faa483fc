package io.afterword.webhook;

import static java.util.stream.Collectors.toSet;

import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Which replies a rule is for. A header or value with no comparison matches if it is there, and is
 * neither null nor false. Immutable.
 *
 * <pre>{@code
 * ReplyMatch.pointer("/ok").equalTo(false).withStatus(200)
 * }</pre>
 */
public final class ReplyMatch {
  /** With a leading zero, it is a code and not a number. */
  private static final Pattern NUMBER =
      Pattern.compile("[+-]?(0|[1-9]\\d{0,99})(\\.\\d{1,100})?([eE][+-]?\\d{1,4})?");

  private final Set<Integer> statuses;
  private final @Nullable String header;
  private final @Nullable ReplyPath path;
  private final List<String> values;
  private final boolean negated;

  private ReplyMatch(
      Set<Integer> statuses,
      @Nullable String header,
      @Nullable ReplyPath path,
      List<String> values,
      boolean negated) {
    this.statuses = statuses;
    this.header = header;
    this.path = path;
    this.values = values;
    this.negated = negated;
  }

  public static ReplyMatch status(int... statuses) {
    return new ReplyMatch(Set.of(), null, null, List.of(), false).withStatus(statuses);
  }

  public static ReplyMatch header(String name) {
    return new ReplyMatch(Set.of(), Request.token("header", name), null, List.of(), false);
  }

  public static ReplyMatch pointer(String pointer) {
    return at(ReplyPath.pointer(pointer));
  }

  /** Where the XPath finds several values, one that matches is enough. */
  public static ReplyMatch xpath(String xpath) {
    return at(ReplyPath.xpath(xpath));
  }

  public static ReplyMatch at(ReplyPath path) {
    return new ReplyMatch(Set.of(), null, path, List.of(), false);
  }

  /** Only replies with one of these statuses. */
  public ReplyMatch withStatus(int... statuses) {
    if (statuses.length == 0
        || IntStream.of(statuses).anyMatch(status -> status < 200 || status > 599)) {
      throw new InvalidSettingException("status", "expected statuses from 200 to 599");
    }
    return new ReplyMatch(
        IntStream.of(statuses).boxed().collect(toSet()), header, path, values, negated);
  }

  /** The value is one of these. They are compared as text, and numbers by their value. */
  public ReplyMatch equalTo(@Nullable Object... values) {
    return comparing("equals", values, false);
  }

  /** The value is there, and is none of these. */
  public ReplyMatch notEqualTo(@Nullable Object... values) {
    return comparing("not-equals", values, true);
  }

  private ReplyMatch comparing(String setting, @Nullable Object[] given, boolean not) {
    if (header == null && path == null) {
      throw new InvalidSettingException(
          setting, "expected a header, pointer or xpath to compare, found none");
    } else if (given.length == 0 || !values.isEmpty()) {
      throw new InvalidSettingException(
          setting, "expected one comparison, with at least one value");
    }
    return new ReplyMatch(
        statuses, header, path, Stream.of(given).map(String::valueOf).toList(), not);
  }

  Stream<ReplyPath> paths() {
    return Stream.ofNullable(path);
  }

  /** Whether it can match a callback or a batch's item, which have no status or headers. */
  boolean needsBodyAlone() {
    return statuses.isEmpty() && path != null;
  }

  boolean namesStatus() {
    return !statuses.isEmpty();
  }

  boolean readsBody() {
    return path != null;
  }

  /** Whether all but the body matches. */
  boolean matchesHead(Reply reply) {
    return (statuses.isEmpty() || statuses.contains(reply.status()))
        && (header == null
            || reply.headers().getAll(header).stream()
                .map(Json.MAPPER::stringNode)
                .anyMatch(this::accepts));
  }

  /**
   * @throws EarlyOutcome if the body is not in the path's format
   */
  boolean matchesBody(ReplyContent content) {
    if (path == null) {
      return true;
    }
    JsonNode found = path.in(content);
    return path.selectsSeveral(found)
        ? found.valueStream().anyMatch(this::accepts)
        : accepts(found);
  }

  private boolean accepts(JsonNode value) {
    if (value.isMissingNode()) {
      return false;
    } else if (values.isEmpty()) {
      return !value.isNull() && !text(value).equalsIgnoreCase("false");
    }
    return negated != values.stream().anyMatch(expected -> same(value, expected));
  }

  private boolean same(JsonNode value, String expected) {
    if (value.isNumber()) {
      return isNumber(expected, value.decimalValue());
    }
    String text = text(value);
    // Headers and XML have only text for their numbers.
    boolean untyped = path == null || path.isXml();
    return expected.equals(text)
        || (untyped && NUMBER.matcher(text).matches() && isNumber(expected, new BigDecimal(text)));
  }

  private static boolean isNumber(String expected, BigDecimal value) {
    JsonNode number = Json.parseOrMissing(expected);
    return number.isNumber() && number.decimalValue().compareTo(value) == 0;
  }

  private static String text(JsonNode value) {
    return value.isString() ? value.stringValue().strip() : value.toString();
  }

  /** The condition on a header or value, as it was configured; empty if there is none. */
  @Override
  public String toString() {
    String comparison =
        values.isEmpty() ? "" : (negated ? " is not " : " is ") + String.join(" or ", values);
    return (header != null ? header : Objects.toString(path, "")) + comparison;
  }
}
