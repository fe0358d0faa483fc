package io.afterword.webhook;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A piece of a statement. What stands between parentheses is one piece. */
sealed interface SqlTerm {
  /** A keyword, a bare name, a number or a sign. */
  record Word(String text) implements SqlTerm {}

  /** A string or a name in quotes, without them. */
  record Quoted(String text) implements SqlTerm {}

  /** A placeholder, counted from 0. */
  record Gap(int index) implements SqlTerm {}

  /** What is in parentheses, or from CASE to its END. */
  record Group(List<SqlTerm> terms) implements SqlTerm {}

  /** Whether it is one of these keywords or signs. */
  default boolean is(String... words) {
    return this instanceof Word word
        && Arrays.stream(words).anyMatch(word.text()::equalsIgnoreCase);
  }

  /** Empty for what cannot be a name. */
  default String name() {
    return this instanceof Word word
        ? word.text()
        : this instanceof Quoted quoted ? quoted.text() : "";
  }

  /** Leaves out comments, and the placeholders that stand in them or in quotes. */
  static List<SqlTerm> read(Template statement) {
    return new Reader(statement.join(i -> "\0")).until("");
  }

  /** The terms, with those of each group in its place. */
  static Stream<SqlTerm> flatten(List<SqlTerm> terms) {
    return terms.stream()
        .flatMap(term -> term instanceof Group group ? flatten(group.terms()) : Stream.of(term));
  }

  /** Whether the placeholder is an operand of a comparison, alone or in a list. */
  static boolean isCompared(List<SqlTerm> terms, Gap gap) {
    for (int i = 0; i < terms.size(); i++) {
      SqlTerm term = terms.get(i);
      List<SqlTerm> inner = term instanceof Group group ? group.terms() : List.of();
      boolean operand =
          (i > 0 && terms.get(i - 1).is("=", "<", ">", "IN", "BETWEEN", "AND"))
              || (i + 1 < terms.size()
                  && terms.get(i + 1).is("=", "<", ">", "!", "IN", "BETWEEN", "NOT"));
      if ((operand && (term.equals(gap) || inner.contains(gap))) || isCompared(inner, gap)) {
        return true;
      }
    }
    return false;
  }

  /** The place of the first of these keywords or signs; the size if there is none. */
  static int find(List<SqlTerm> terms, String... words) {
    return IntStream.range(0, terms.size())
        .filter(i -> terms.get(i).is(words))
        .findFirst()
        .orElse(terms.size());
  }

  static List<SqlTerm> before(List<SqlTerm> terms, String... words) {
    return terms.subList(0, find(terms, words));
  }

  static List<SqlTerm> after(List<SqlTerm> terms, String... words) {
    return tail(terms, find(terms, words) + 1);
  }

  static List<SqlTerm> tail(List<SqlTerm> terms, int start) {
    return terms.subList(Math.min(start, terms.size()), terms.size());
  }

  static List<SqlTerm> skipping(List<SqlTerm> terms, String... words) {
    return terms.stream().dropWhile(term -> term.is(words)).toList();
  }

  static List<List<SqlTerm>> split(List<SqlTerm> terms, String... separators) {
    List<List<SqlTerm>> parts = new ArrayList<>();
    for (List<SqlTerm> rest = terms; !rest.isEmpty(); rest = after(rest, separators)) {
      parts.add(before(rest, separators));
    }
    return parts;
  }

  /** Reads one statement's text, in which NUL stands for each placeholder. */
  final class Reader {
    private static final Pattern TOKEN =
        Pattern.compile(
            "(?s)(?<comment>/\\*.*?\\*/|(?:--\\s|#)[^\\n]*)"
                + "|(?<quoted>'(?:[^'\\\\]++|\\\\.|'')*+'|\"(?:[^\"\\\\]++|\\\\.|\"\")*+\"|`(?:[^`]++|``)*+`)"
                + "|[\\w$@\\P{ASCII}]+|:=|\\S");

    private final Matcher token;
    private int gaps;

    private Reader(String sql) {
      token = TOKEN.matcher(sql);
    }

    private List<SqlTerm> until(String end) {
      List<SqlTerm> terms = new ArrayList<>();
      while (token.find() && !token.group().equalsIgnoreCase(end)) {
        if (token.group("comment") == null) {
          terms.add(term(token.group()));
        }
      }
      return terms;
    }

    private SqlTerm term(String text) {
      if (token.group("quoted") != null) {
        String quote = text.substring(0, 1);
        return new Quoted(text.substring(1, text.length() - 1).replace(quote + quote, quote));
      } else if (text.equals("\0")) {
        return new Gap(gaps++);
      } else if (text.equals("(")) {
        return new Group(until(")"));
      } else if (text.equalsIgnoreCase("CASE")) {
        List<SqlTerm> branches = until("END");
        branches.add(0, new Word(text));
        return new Group(branches);
      }
      return new Word(text);
    }
  }
}
