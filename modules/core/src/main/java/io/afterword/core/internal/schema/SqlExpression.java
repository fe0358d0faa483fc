package io.afterword.core.internal.schema;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A user's SQL expression on {@code NEW} and {@code OLD}, split at its column references. */
public record SqlExpression(List<String> pieces, List<Reference> references) {
  private static final String NAME = "`(?:[^`]++|``)++`|\"(?:[^\"]++|\"\")++\"|[\\p{L}\\p{N}_$]++";
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?<side>NEW|OLD)\\s*\\.\\s*(?<column>"
              + NAME
              + ")"
              + "|(?<operator>#>>?|#-(?!-))"
              + "|(?<comment>--(?=\\s|$)[^\\n]*+|#[^\\n]*+|/\\*.*?\\*/)"
              + "|'(?:[^'\\\\]++|\\\\[^']|'')*+'|\"(?:[^\"\\\\]++|\\\\[^\"]|\"\")*+\""
              // Databases would disagree on where these end.
              + "|(?<refused>['\";?]|/\\*|//|\\$\\$)|"
              + NAME
              + "|--|.",
          Pattern.CASE_INSENSITIVE | Pattern.DOTALL);
  static final int MAX_LENGTH = 10_000;

  /** One mention of a column. */
  public record Reference(boolean old, String column) {
    /** The column, which the table is known to have. */
    public Column in(Table table) {
      return table.column(column).orElseThrow();
    }
  }

  /** Throws {@link IllegalArgumentException} unless the text is a single, closed expression. */
  public static SqlExpression parse(String sql) {
    if (sql.length() > MAX_LENGTH) {
      throw new IllegalArgumentException("it is longer than " + MAX_LENGTH + " characters");
    }
    List<String> pieces = new ArrayList<>();
    List<Reference> references = new ArrayList<>();
    StringBuilder piece = new StringBuilder();
    int depth = 0;
    Matcher token = TOKEN.matcher(sql);
    while (depth >= 0 && token.find()) {
      if (token.group("refused") != null || token.group().equals("`")) {
        String hint = "; inside quotes, double a quote instead of escaping it";
        throw new IllegalArgumentException(
            "it has a stray %s at position %s%s"
                .formatted(
                    token.group(),
                    token.start() + 1,
                    sql.contains("\\" + token.group()) ? hint : ""));
      } else if (token.group().equals("--")) {
        piece.append("- - "); // To some databases it would begin a comment.
      } else if (token.group("operator") != null) {
        // PostgreSQL's. Where # begins a comment, this form is an error before it.
        piece.append(" OPERATOR(pg_catalog.").append(token.group()).append(") ");
      } else if (token.group("side") != null) {
        pieces.add(piece.toString());
        piece.setLength(0);
        boolean old = token.group("side").equalsIgnoreCase("OLD");
        references.add(new Reference(old, unquote(token.group("column"))));
      } else {
        depth += token.group().equals("(") ? 1 : token.group().equals(")") ? -1 : 0;
        piece.append(token.group("comment") == null ? token.group() : " ");
      }
    }
    if (depth != 0) {
      throw new IllegalArgumentException("its parentheses do not match");
    }
    pieces.add(piece.toString());
    return new SqlExpression(pieces, references);
  }

  /** Those of the table's columns that it names. */
  public List<Column> columns(Table table) {
    return references.stream()
        .flatMap(each -> table.column(each.column()).stream())
        .distinct()
        .toList();
  }

  /** The reference that is the whole expression, if there is one. */
  public Optional<Reference> soleReference() {
    boolean bare = references.size() == 1 && pieces.stream().allMatch(String::isBlank);
    return bare ? Optional.of(references.get(0)) : Optional.empty();
  }

  /** The expression in parentheses, with each reference replaced. */
  public String render(Function<Reference, String> replacement) {
    StringBuilder sql = new StringBuilder("(").append(pieces.get(0));
    for (int i = 0; i < references.size(); i++) {
      sql.append(replacement.apply(references.get(i))).append(pieces.get(i + 1));
    }
    return sql.append(')').toString();
  }

  /** The expression over two row aliases; a null alias is an absent side, which reads as NULL. */
  public String render(Table table, @Nullable String newRow, @Nullable String oldRow) {
    return render(
        reference -> {
          String row = reference.old() ? oldRow : newRow;
          return row == null ? reference.in(table).absent() : row + "." + reference.in(table).sql();
        });
  }

  private static String unquote(String name) {
    String quote = name.substring(0, 1);
    boolean quoted = quote.equals("`") || quote.equals("\"");
    return quoted ? name.substring(1, name.length() - 1).replace(quote + quote, quote) : name;
  }

  /** True also if a text in it has the word. */
  public boolean hasSubquery() {
    return pieces.stream().anyMatch(piece -> piece.toUpperCase(Locale.ROOT).contains("SELECT"));
  }
}
