package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.mariadb.MariaDbDialect.quote;
import static java.util.stream.Collectors.toMap;

import io.afterword.Operation;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.ParentHooks;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mariadb.Cascade.Effect;
import io.afterword.core.internal.mariadb.Cascade.Step;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.ForeignKey;
import io.afterword.core.internal.schema.Table;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Captures what foreign keys do to a table, for which MariaDB fires none of its triggers.
 *
 * <p>Every table from which a cascade can start gets two hooks. The one before the parent's change
 * locks the rows that it may reach, and puts their values in the {@link CascadeStash}. The one
 * after it looks what became of each, and runs the table's ordinary hook body with variables named
 * OLD and NEW. So a row that was skipped, or reached twice, gives no false change.
 */
final class Cascades {
  private static final String ROUTES =
      """
            SELECT IFNULL(REGEXP_SUBSTR(ACTION_STATEMENT, 'aw_routes [^;]+'), '') FROM information_schema.TRIGGERS
            WHERE EVENT_OBJECT_SCHEMA = DATABASE() AND EVENT_OBJECT_TABLE = ? AND TRIGGER_NAME = ?
            """;

  private final Owner owner;
  private final List<Cascade> cascades = new ArrayList<>();
  private final Set<String> gaps = new LinkedHashSet<>();

  /**
   * A trigger or a stream.
   *
   * @param name for {@code ParentHooks}
   * @param bodies of its ordinary hooks after a delete and an update, if it has them
   * @param noticed the columns whose change can matter to it
   * @param uncapturable columns that a cascade must not change, each with the reason
   * @param acceptedGaps the foreign keys to leave uncaptured
   */
  record Owner(
      String name,
      Table table,
      Map<Operation, String> bodies,
      Collection<Column> noticed,
      Map<Column, String> uncapturable,
      List<String> acceptedGaps) {}

  Cascades(Owner owner) {
    this.owner = owner;
    List<ForeignKey> keys =
        owner.table.cascades().stream().filter(key -> !key.isAmong(owner.acceptedGaps)).toList();
    if (owner.bodies.isEmpty()) {
      return;
    }
    for (Map.Entry<String, Boolean> parent :
        keys.stream().map(key -> Map.entry(key.parent(), key.local())).distinct().toList()) {
      for (Operation operation : List.of(Operation.DELETE, Operation.UPDATE)) {
        CascadeSearch search = new CascadeSearch(keys, owner.table.name(), this::matters);
        List<Step> steps = search.from(parent.getKey(), parent.getValue(), operation);
        Cascade cascade = new Cascade(parent.getKey(), operation, steps);
        if (search.isExhausted()) {
          Collection<String> blamed = search.cyclic().isEmpty() ? names(steps) : search.cyclic();
          gaps.add(refusal(blamed, "there are too many paths from table " + cascade.parent()));
        } else if (!steps.isEmpty()) {
          obstacle(cascade).ifPresentOrElse(gaps::add, () -> cascades.add(cascade));
        }
      }
    }
  }

  /** The statements that create or replace each hook, by its name, in the order to run them. */
  Map<String, List<String>> hooks() {
    Map<String, List<String>> hooks = new LinkedHashMap<>();
    for (Cascade cascade : cascades) {
      Operation operation = cascade.operation();
      String after = ParentHooks.name(owner.name, cascade.parent(), false, operation);
      String before = ParentHooks.name(owner.name, cascade.parent(), true, operation);
      String head = "@" + quote(before);
      // No trigger of the user's may run between the two. A new trigger comes last.
      String first = cascade.steps().get(0).key().firstTriggers().get(operation);
      String place = first == null ? "" : "PRECEDES " + quote(first) + "\n";
      String report = place + new AfterCascade(owner, cascade, head).body();
      List<String> statements =
          new ArrayList<>(hooks.isEmpty() ? List.of(CascadeStash.CREATE) : List.of());
      statements.add(Ddl.trigger(after, "AFTER " + operation, cascade.parent(), report));
      hooks.put(after, statements);
      String stash = new BeforeCascade(owner, cascade, head).body();
      hooks.put(
          before, List.of(Ddl.trigger(before, "BEFORE " + operation, cascade.parent(), stash)));
    }
    return hooks;
  }

  /** A parent whose installed hooks do not follow all that its foreign keys do now. */
  Optional<String> outgrown(Session session) throws SQLException {
    for (Cascade cascade : cascades) {
      String hook = ParentHooks.name(owner.name, cascade.parent(), true, cascade.operation());
      // Empty if the hook is missing, or the account may not read it.
      String known =
          session.first(ROUTES, row -> row.getString(1), cascade.parent(), hook).orElse("");
      if (!known.isEmpty() && !cascade.routes().stream().allMatch(known::contains)) {
        return Optional.of(cascade.parent());
      }
    }
    return Optional.empty();
  }

  /** Reports the cascades that cannot be captured. */
  void check(Session session, Consumer<String> problems) throws SQLException {
    gaps.forEach(problems);
    for (Cascade cascade : cascades) {
      Consumer<String> refusal = refusal(cascade, problems);
      String parent = quote(cascade.parent());
      MariaDbCatalog.needs(session, "SELECT * FROM " + parent, "SELECT", parent, refusal);
      if (!new MariaDbCatalog().exists(session, cascade.parent())) {
        refusal.accept("the table is missing, or the account has no rights on it");
      }
    }
  }

  /** Reports what keeps the account from creating the hooks. */
  void checkCanInstall(Session session, Consumer<String> problems) throws SQLException {
    Catalog catalog = new MariaDbCatalog();
    for (Cascade cascade : cascades) {
      Consumer<String> refusal = refusal(cascade, problems);
      catalog.checkCanMigrate(session, refusal);
      Table parent = catalog.table(session, cascade.parent()).orElse(null);
      if (parent != null) {
        catalog.checkCanInstall(session, parent, refusal);
      }
    }
  }

  /** The bodies of those of the hooks that a cascade can stand in for. */
  static Map<Operation, String> bodies(List<Operation> hooks, Function<Operation, String> body) {
    return hooks.stream()
        .filter(each -> each != Operation.INSERT)
        .collect(toMap(each -> each, body));
  }

  /** As foreign keys and effects spell it. */
  static String name(Column column) {
    return column.name().toLowerCase(Locale.ROOT);
  }

  private boolean matters(Effect effect) {
    return owner.bodies.containsKey(effect.operation())
        && (effect.operation() == Operation.DELETE
            || owner.noticed.stream().anyMatch(column -> mayChange(effect, column)));
  }

  private static boolean mayChange(Effect effect, Column column) {
    return effect.changed().contains(name(column))
        || (effect.operation() == Operation.UPDATE && column.is(Column.Trait.GENERATED));
  }

  /** Why the cascade cannot be captured. */
  private Optional<String> obstacle(Cascade cascade) {
    List<Step> captured = cascade.capturedSteps();
    List<Step> mislabelled = cascade.allSteps().filter(step -> step.key().mislabelled()).toList();
    if (!mislabelled.isEmpty()) {
      return gap(
          mislabelled,
          "its ENUM or SET columns have other labels, or another order, than the parent's");
    } else if (!cascade.steps().get(0).key().local()) {
      return gap(cascade.steps(), "table " + cascade.parent() + " is in another database");
    } else if (owner.table.key().isEmpty()) {
      return gap(captured, "without a primary key its rows cannot be told apart");
    } else if (owner.table.key().stream()
        .anyMatch(part -> cascade.sources(name(part)).size() > 1)) {
      return gap(
          captured, "a column of the primary key follows two columns of " + cascade.parent());
    }
    for (Column column : owner.table.columns()) {
      String reason = owner.uncapturable.get(column);
      List<Step> changing =
          captured.stream().filter(step -> mayChange(step.effect(), column)).toList();
      if (reason != null && !changing.isEmpty()) {
        return gap(changing, reason);
      }
    }
    return Optional.empty();
  }

  private Optional<String> gap(List<Step> steps, String reason) {
    return Optional.of(refusal(names(steps), reason));
  }

  private Consumer<String> refusal(Cascade cascade, Consumer<String> problems) {
    String cause = "it takes triggers on table " + cascade.parent() + ": ";
    return problem -> problems.accept(refusal(names(cascade.steps()), cause + problem));
  }

  private String refusal(Collection<String> keys, String reason) {
    return "what foreign key %s does to rows of %s cannot be captured, since %s. To go on without those changes, name the key in acceptGaps (accept-gaps in a file)"
        .formatted(String.join(" or ", keys), owner.table.name(), reason);
  }

  private static List<String> names(List<Step> steps) {
    return steps.stream().map(step -> step.key().name()).distinct().toList();
  }
}
