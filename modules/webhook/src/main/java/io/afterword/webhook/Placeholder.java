package io.afterword.webhook;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Row;
import java.util.Collections;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/** What stands between a template's double braces. */
sealed interface Placeholder {
  /** The value for one change. Requests have no reply yet, and pass a missing node. */
  @Nullable Object value(Change<Row> change, JsonNode reply);

  default @Nullable Object value(Change<Row> change) {
    return value(change, Json.MAPPER.missingNode());
  }

  static Placeholder parse(String setting, String text) {
    String name = text.strip();
    String[] prefixed = name.split(":", 2);
    if (prefixed.length == 2) {
      return switch (prefixed[0]) {
        case "reply" -> new FromReply(Json.pointer(setting, prefixed[1]), false);
        case "reply?" -> new FromReply(Json.pointer(setting, prefixed[1]), true);
        default -> throw unknown(setting, name);
      };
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
      default -> throw unknown(setting, name);
    };
  }

  /** The columns that these templates read. */
  static Set<String> columns(Stream<Template> templates) {
    Set<String> columns = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    templates
        .flatMap(template -> template.placeholders().stream())
        .filter(Column.class::isInstance)
        .forEach(placeholder -> columns.add(((Column) placeholder).name()));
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
    public @Nullable Object value(Change<Row> change, JsonNode reply) {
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

  record Fact(Function<Change<Row>, Object> reader) implements Placeholder {
    private static Fact named(String setting, String name) {
      return new Fact(
          switch (name) {
            case "id" -> Change::id;
            case "trigger" -> Change::trigger;
            case "table" -> Change::table;
            case "operation" -> change -> change.operation().name();
            case "attempt" -> Change::attempt;
            case "origin" -> change -> change.origin().name();
            case "captured-at" -> Change::capturedAt;
            default ->
                throw new InvalidSettingException(
                    setting,
                    "expected id, trigger, table, operation, attempt, origin or captured-at"
                        + " after \"change.\", found "
                        + name);
          });
    }

    @Override
    public Object value(Change<Row> change, JsonNode reply) {
      return reader.apply(change);
    }
  }

  record FromReply(JsonPointer pointer, boolean optional) implements Placeholder {
    @Override
    public @Nullable Object value(Change<Row> change, JsonNode reply) {
      JsonNode node = reply.at(pointer);
      if (!node.isMissingNode()) {
        return Json.value(node, pointer);
      } else if (optional) {
        return null;
      }
      throw EarlyOutcome.fail("The reply has no value at \"" + pointer + "\" for a statement");
    }
  }
}
