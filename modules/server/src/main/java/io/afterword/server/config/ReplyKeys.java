package io.afterword.server.config;

import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueType;
import io.afterword.core.spi.shared.Texts;
import io.afterword.webhook.InvalidSettingException;
import io.afterword.webhook.ReplyMatch;
import io.afterword.webhook.ReplyPath;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The keys of {@link ReplyPath} and {@link ReplyMatch}. */
final class ReplyKeys {
  private static final List<String> KINDS = List.of("pointer", "xpath", "text");

  private ReplyKeys() {}

  /** A key that holds a JSON Pointer, or a block with a path. */
  static Optional<ReplyPath> path(Section owner, String key) {
    if (owner.isBlock(key)) {
      return path(owner.section(key));
    }
    return owner.get(key, value -> plainPointer(Values.text(value)));
  }

  /** The problem is the key's own, not that of a {@code pointer} inside it. */
  private static ReplyPath plainPointer(String text) {
    try {
      return ReplyPath.pointer(text);
    } catch (InvalidSettingException e) {
      throw new IllegalArgumentException(
          String.valueOf(e.getMessage()).replaceFirst("^pointer: ", ""), e);
    }
  }

  private static Optional<ReplyPath> path(Section block) {
    List<String> given = KINDS.stream().filter(block::has).toList();
    Optional<String> json = block.text("json");
    if (!block.check(
        given.size() == 1,
        "",
        "expected one of pointer, xpath and text, found "
            + (given.isEmpty() ? "none" : String.join(" and ", given)))) {
      return Optional.empty();
    }
    Optional<ReplyPath> outer =
        block
            .get("pointer", value -> ReplyPath.pointer(Values.text(value)))
            .or(() -> block.get("xpath", value -> ReplyPath.xpath(Values.text(value))))
            .or(
                () ->
                    block
                        .flag("text")
                        .filter(on -> block.check(on, "text", "expected true, found false"))
                        .map(on -> ReplyPath.text()));
    return json.isEmpty()
        ? outer
        : outer.flatMap(path -> block.attempt("json", () -> path.json(json.get())));
  }

  static Optional<ReplyMatch> match(Section rule) {
    int[] statuses =
        rule.list("status", ReplyKeys::statuses).stream().flatMapToInt(IntStream::of).toArray();
    Steps<ReplyMatch> steps = new Steps<>();
    steps.add(values(rule, "equals"), ReplyMatch::equalTo);
    steps.add(values(rule, "not-equals"), ReplyMatch::notEqualTo);
    if (rule.has("status")) {
      steps.add(match -> match.withStatus(statuses));
    }
    Optional<ReplyMatch> subject;
    if (KINDS.stream().filter(rule::has).count() > 0) {
      rule.check(
          !rule.has("header"), "header", "expected a header or a place in the body, found both");
      subject = path(rule).map(ReplyMatch::at);
    } else if (rule.has("header")) {
      subject = rule.get("header", value -> ReplyMatch.header(Values.text(value)));
    } else {
      rule.check(
          rule.has("status"), "", "expected status, header, pointer, xpath or text, found none");
      subject =
          !rule.has("status")
              ? Optional.empty()
              : rule.attempt("status", () -> ReplyMatch.status(statuses));
    }
    return subject.flatMap(match -> rule.attempt("", () -> steps.applyTo(match)));
  }

  private static Optional<Object[]> values(Section rule, String key) {
    if (rule.isNull(key)) {
      return Optional.of(new Object[] {"null"});
    }
    List<String> values =
        rule.list(
            key, value -> value.valueType() == ConfigValueType.NULL ? "null" : Values.text(value));
    return rule.has(key) ? Optional.of(values.toArray()) : Optional.empty();
  }

  /** A number, or a class such as 4xx. */
  private static int[] statuses(ConfigValue value) {
    String text = Values.text(value).strip();
    if (!text.matches("(?i)[2-5](\\d\\d|xx)")) {
      throw new IllegalArgumentException(
          "expected a status such as 404 or 4xx, found \"" + Texts.cut(text, 40) + "\"");
    }
    return IntStream.rangeClosed(
            Integer.parseInt(text.replaceAll("[xX]", "0")),
            Integer.parseInt(text.replaceAll("[xX]", "9")))
        .toArray();
  }
}
