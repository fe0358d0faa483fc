package io.afterword.webhook;

import static java.util.Objects.requireNonNull;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.core.DeadLetterAlert;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What stands between a template's double braces. */
sealed interface Placeholder {
  /** A row's kind of value, or a JSON object or array. */
  @Nullable Object value(TemplateValues values);

  static Placeholder parse(String setting, String text) {
    String name = text.strip();
    String[] prefixed = name.split(":", 2);
    if (prefixed.length == 2) {
      boolean optional = prefixed[0].endsWith("?");
      String source = prefixed[0].replaceFirst("\\?$", "");
      if (!source.matches("reply|step\\..+")) {
        throw unknown(setting, name);
      }
      String step =
          source.equals("reply") ? TemplateValues.OWN_REPLY : source.substring("step.".length());
      return new FromReply(step, ReplyPath.parse(setting, prefixed[1]), optional);
    }
    String[] dotted = name.split("\\.", 2);
    if (dotted[dotted.length - 1].isEmpty()) {
      throw unknown(setting, name);
    }
    if (dotted.length == 1) {
      return new Column(Image.ROW, name);
    }
    return switch (dotted[0].toLowerCase(Locale.ROOT)) {
      case "new" -> new Column(Image.NEW, dotted[1]);
      case "old" -> new Column(Image.OLD, dotted[1]);
      case "change" -> Fact.named(setting, dotted[1]);
      case "secret" -> new FromSecret(dotted[1]);
      case "lookup" -> FromLookup.named(dotted[1]);
      default -> throw unknown(setting, name);
    };
  }

  /** Those of one kind in these templates. */
  static <P extends Placeholder> Stream<P> among(Stream<Template> templates, Class<P> kind) {
    return templates
        .flatMap(template -> template.placeholders().stream())
        .filter(kind::isInstance)
        .map(kind::cast);
  }

  /** The columns that these templates read. */
  static Set<String> columns(Stream<Template> templates) {
    Set<String> columns = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    among(templates, Column.class).forEach(column -> columns.add(column.name()));
    return Collections.unmodifiableSet(columns);
  }

  private static InvalidSettingException unknown(String setting, String name) {
    return new InvalidSettingException(
        setting,
        "expected a placeholder such as {{column}}, {{old.column}} or {{change.id}}, found {{%s}}"
            .formatted(name));
  }

  /** Which side of a change a column is read from. */
  enum Image {
    ROW,
    NEW,
    OLD;

    @Nullable Row of(Change<Row> change) {
      boolean deleted = change.operation() == Operation.DELETE;
      return switch (this) {
        case ROW -> change.row();
        case NEW -> deleted ? null : change.row();
        case OLD -> deleted ? change.row() : change.before();
      };
    }
  }

  record Column(Image image, String name) implements Placeholder {
    @Override
    public @Nullable Object value(TemplateValues values) {
      Change<Row> change = values.change();
      Row row = image.of(change);
      if (row == null) {
        if (change.operation() == Operation.UPDATE && change.incomplete()) {
          throw EarlyOutcome.fail("The old value of column " + name + " was not captured");
        }
        return null;
      }
      if (!row.has(name)) {
        throw EarlyOutcome.fail(
            "Column " + name + " was not captured; the change has " + row.columns());
      }
      return row.get(name);
    }
  }

  /** What follows {@code change.}. */
  enum Fact implements Placeholder {
    ID,
    TRIGGER,
    TABLE,
    OPERATION,
    ATTEMPT,
    ORIGIN,
    CAPTURED_AT,
    CALLBACK_URL,
    ERROR,
    KEY,
    COUNT,
    FAILED_AT;

    boolean needsAlert() {
      return compareTo(ERROR) >= 0;
    }

    boolean fitsAlert() {
      return needsAlert() || compareTo(OPERATION) <= 0;
    }

    private static Fact named(String setting, String name) {
      List<String> words =
          Stream.of(values())
              .map(fact -> fact.name().toLowerCase(Locale.ROOT).replace('_', '-'))
              .toList();
      if (!words.contains(name)) {
        throw new InvalidSettingException(
            setting,
            "expected one of %s after \"change.\", found %s"
                .formatted(String.join(", ", words), name));
      }
      return values()[words.indexOf(name)];
    }

    @Override
    public Object value(TemplateValues values) {
      Change<Row> change = values.change();
      DeadLetterAlert alert = values.alert();
      return switch (this) {
        case ID -> alert == null ? values.id() : alert.changeId();
        case TRIGGER -> change.trigger();
        case TABLE -> change.table();
        case OPERATION -> change.operation().name();
        case ATTEMPT -> change.attempt();
        case ORIGIN -> change.origin().name();
        case CAPTURED_AT -> change.capturedAt();
        case CALLBACK_URL -> values.callbackUrl();
        case ERROR -> requireNonNull(alert).error();
        case KEY -> requireNonNull(alert).key();
        case COUNT -> requireNonNull(alert).count();
        case FAILED_AT -> requireNonNull(alert).failedAt();
      };
    }
  }

  /** The one kind that is the same for every row. */
  record FromSecret(String name) implements Placeholder {
    @Override
    public String value(TemplateValues values) {
      return requireNonNull(values.secrets().get(name)).get();
    }
  }

  /** With no column, it is all the rows. */
  record FromLookup(String lookup, @Nullable String column) implements Placeholder {
    private static FromLookup named(String name) {
      String[] parts = name.split("\\.", 2);
      return new FromLookup(parts[0], parts.length == 1 ? null : parts[1]);
    }

    @Override
    public @Nullable Object value(TemplateValues values) {
      LookupRows rows = requireNonNull(values.lookups().get(lookup));
      JsonNode node = column == null ? rows.all() : rows.only(column);
      return node.isContainer() ? node : Json.value(node, lookup);
    }
  }

  /** A value of a step's reply, or of the call's own. */
  record FromReply(String step, ReplyPath path, boolean optional) implements Placeholder {
    boolean isOwn() {
      return step.equals(TemplateValues.OWN_REPLY);
    }

    @Override
    public @Nullable Object value(TemplateValues values) {
      return in(values.reply(step));
    }

    @Nullable Object in(ReplyValues reply) {
      JsonNode node = reply.at(path);
      if (!node.isMissingNode() && (isOwn() || !node.isNull())) {
        return node.isContainer() ? node : Json.value(node, path);
      } else if (optional) {
        return null;
      }
      throw path.missing(isOwn() ? "a statement" : "{{step." + step + ":...}}");
    }
  }
}
