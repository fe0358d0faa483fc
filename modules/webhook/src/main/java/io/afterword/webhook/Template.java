package io.afterword.webhook;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Text with placeholders: one literal before each of them, and one at the end. */
record Template(List<String> literals, List<Placeholder> placeholders) {
  /** Four braces stand for two. Two that nothing closes are matched, to be refused. */
  private static final Pattern MARK = Pattern.compile("\\{{4}|\\{\\{([^{}]*)}}|\\{\\{(?!\\{)");

  /** A template of a request, or of anything else that has no reply to read. */
  static Template of(String setting, String text) {
    return withReply(setting, text).withoutReply(setting);
  }

  static Template withReply(String setting, String text) {
    List<String> literals = new ArrayList<>();
    List<Placeholder> placeholders = new ArrayList<>();
    StringBuilder literal = new StringBuilder();
    Matcher mark = MARK.matcher(text);
    while (mark.find()) {
      mark.appendReplacement(literal, "");
      if (mark.group(1) != null) {
        placeholders.add(Placeholder.parse(setting, mark.group(1)));
        literals.add(literal.toString());
        literal.setLength(0);
      } else if (mark.group().length() == 4) {
        literal.append("{{");
      } else {
        throw new InvalidSettingException(
            setting, "found {{ with no closing }}; for two literal braces write {{{{");
      }
    }
    literals.add(mark.appendTail(literal).toString());
    return new Template(List.copyOf(literals), List.copyOf(placeholders));
  }

  Template withoutReply(String setting) {
    if (readsReply()) {
      throw new InvalidSettingException(
          setting, "{{reply:...}} can be used only in a webhook's write-back statements");
    }
    return this;
  }

  boolean readsReply() {
    return Placeholder.among(Stream.of(this), Placeholder.FromReply.class)
        .anyMatch(Placeholder.FromReply::isOwn);
  }

  boolean readsChangeAlone() {
    return placeholders.stream()
        .allMatch(
            each ->
                each instanceof Placeholder.Column
                    || (each instanceof Placeholder.Fact && each != Placeholder.Fact.CALLBACK_URL));
  }

  /** Whether its text can differ from one row to the next. */
  boolean variesByRow() {
    return !placeholders.stream().allMatch(Placeholder.FromSecret.class::isInstance);
  }

  /** Whether it is one placeholder and nothing else, whose value is NULL. */
  boolean isNull(TemplateValues values) {
    return literals.equals(List.of("", "")) && placeholders.get(0).value(values) == null;
  }

  Template mapLiterals(UnaryOperator<String> mapping) {
    return new Template(literals.stream().map(mapping).toList(), placeholders);
  }

  /** The text for a change, with each value encoded for its place. */
  String render(TemplateValues values, UnaryOperator<String> encoding) {
    return join(i -> encoding.apply(Json.text(placeholders.get(i).value(values))));
  }

  /** The literals, with the given text in each gap. */
  String join(IntFunction<String> gap) {
    if (placeholders.isEmpty()) {
      return literals.get(0);
    }
    StringBuilder text = new StringBuilder(literals.get(0));
    for (int i = 0; i < placeholders.size(); i++) {
      text.append(gap.apply(i)).append(literals.get(i + 1));
    }
    return text.toString();
  }
}
