package io.afterword.webhook;

import static io.afterword.webhook.SqlTerm.after;
import static io.afterword.webhook.SqlTerm.before;
import static io.afterword.webhook.SqlTerm.find;
import static io.afterword.webhook.SqlTerm.skipping;
import static io.afterword.webhook.SqlTerm.split;
import static io.afterword.webhook.SqlTerm.tail;

import io.afterword.webhook.SqlTarget.Owner;
import io.afterword.webhook.SqlTerm.Gap;
import io.afterword.webhook.SqlTerm.Group;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Finds the placeholders whose values an INSERT, REPLACE, UPDATE or CALL stores unchanged. MariaDB
 * does not tell a parameter's type, so the statement's text has to.
 */
final class SqlAssignments {
  private final Map<Integer, Assignment> found = new HashMap<>();

  /**
   * One placeholder's way to its target.
   *
   * @param conditional whether the statement may choose another value instead
   * @param added whether it is an amount by which the target changes
   * @param discarded the text that NULLIF turns into NULL
   */
  record Assignment(
      SqlTarget target, boolean conditional, boolean added, @Nullable String discarded) {
    Assignment(SqlTarget target) {
      this(target, false, false, null);
    }

    Assignment inBranch() {
      return new Assignment(target, true, added, discarded);
    }
  }

  /** A table or procedure as it is written, and what follows its name. */
  private record Reference(Owner owner, List<SqlTerm> rest) {
    static Reference read(List<SqlTerm> terms, boolean procedure) {
      boolean qualified = terms.size() > 2 && terms.get(1).is(".");
      String name = terms.isEmpty() ? "" : terms.get(qualified ? 2 : 0).name();
      return new Reference(
          new Owner(qualified ? terms.get(0).name() : null, name, procedure),
          tail(terms, qualified ? 3 : 1));
    }

    boolean isCalled(String qualifier) {
      List<SqlTerm> alias = skipping(rest, "AS");
      boolean aliased = !alias.isEmpty() && !alias.get(0).is(AFTER_TABLE);
      return qualifier.equalsIgnoreCase(aliased ? alias.get(0).name() : owner.name());
    }
  }

  private static final String[] MODIFIERS = {
    "LOW_PRIORITY", "DELAYED", "HIGH_PRIORITY", "IGNORE", "INTO"
  };
  private static final String[] AFTER_TABLE = {
    "ON",
    "USING",
    "INNER",
    "CROSS",
    "LEFT",
    "RIGHT",
    "NATURAL",
    "USE",
    "FORCE",
    "IGNORE",
    "PARTITION",
    "FOR"
  };

  private static final String[] SELECT_OPTIONS = {
    "ALL", "DISTINCT", "DISTINCTROW", "STRAIGHT_JOIN"
  };
  private static final String[] AFTER_SELECT_LIST = {
    "FROM", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "UNION", "EXCEPT", "INTERSECT"
  };

  private SqlAssignments() {}

  /** By the placeholder's number. */
  static Map<Integer, Assignment> of(List<SqlTerm> terms) {
    SqlAssignments assignments = new SqlAssignments();
    split(terms, ";").forEach(assignments::statement);
    return Map.copyOf(assignments.found);
  }

  /** The numbers of the placeholders whose values a subquery, at any depth, returns unchanged. */
  static Set<Integer> returnedBySubqueries(List<SqlTerm> terms) {
    SqlAssignments assignments = new SqlAssignments();
    assignments.subqueries(terms, new Assignment(SqlTarget.named(List.of(), "")));
    return Set.copyOf(assignments.found.keySet());
  }

  private void subqueries(List<SqlTerm> terms, Assignment nowhere) {
    for (SqlTerm term : terms) {
      if (term instanceof Group group) {
        results(group).forEach(result -> value(result, nowhere));
        subqueries(group.terms(), nowhere);
      }
    }
  }

  /** The items of a subquery's select lists or rows; none if the group is something else. */
  private static List<List<SqlTerm>> results(Group group) {
    List<List<SqlTerm>> results = new ArrayList<>();
    if (find(group.terms(), "CASE") == 0) {
      return results;
    }
    for (List<SqlTerm> query : split(after(group.terms(), "SELECT"), "SELECT")) {
      split(before(skipping(query, SELECT_OPTIONS), AFTER_SELECT_LIST), ",")
          .forEach(item -> results.add(withoutAlias(item)));
    }
    if (find(group.terms(), "VALUES") == 0) {
      tail(group.terms(), 1).stream()
          .takeWhile(term -> term instanceof Group || term.is(","))
          .filter(Group.class::isInstance)
          .forEach(row -> results.addAll(split(((Group) row).terms(), ",")));
    }
    return results;
  }

  private void statement(List<SqlTerm> terms) {
    int verb = find(terms, "INSERT", "REPLACE", "UPDATE", "CALL");
    List<SqlTerm> rest = skipping(tail(terms, verb + 1), MODIFIERS);
    if (rest.isEmpty()) {
      return;
    } else if (terms.get(verb).is("UPDATE")) {
      set(after(rest, "SET"), tables(before(rest, "SET")));
    } else if (rest.get(0) instanceof Group) {
      statement(rest); // It was the function of that name.
    } else if (terms.get(verb).is("CALL")) {
      Reference procedure = Reference.read(rest, true);
      rows(procedure.rest(), position -> SqlTarget.at(procedure.owner(), position));
    } else {
      insert(Reference.read(rest, false));
    }
  }

  private static List<Reference> tables(List<SqlTerm> terms) {
    List<Reference> tables = new ArrayList<>();
    for (List<SqlTerm> part : split(terms, ",", "JOIN", "STRAIGHT_JOIN")) {
      if (!part.isEmpty() && part.get(0) instanceof Group group) {
        tables.addAll(isQuery(group) ? List.of() : tables(group.terms()));
      } else if (!part.isEmpty() && !part.get(0).is("JSON_TABLE")) {
        tables.add(Reference.read(part, false));
      }
    }
    return tables;
  }

  private void insert(Reference table) {
    List<SqlTerm> body = before(table.rest(), "RETURNING");
    List<Reference> alone = List.of(new Reference(table.owner(), List.of()));
    set(after(body, "UPDATE"), alone); // ON DUPLICATE KEY
    body = before(body, "ON");
    body = find(body, "PARTITION") == 0 ? tail(body, 2) : body;
    if (!body.isEmpty() && body.get(0) instanceof Group list && !isQuery(list)) {
      List<String> columns =
          split(list.terms(), ",").stream().map(SqlAssignments::lastName).toList();
      List<Owner> owner = List.of(table.owner());
      source(tail(body, 1), i -> SqlTarget.named(owner, i < columns.size() ? columns.get(i) : ""));
    } else if (find(body, "SET") == 0) {
      set(tail(body, 1), alone);
    } else {
      source(body, position -> SqlTarget.at(table.owner(), position));
    }
  }

  /** The VALUES or the queries that give an INSERT its rows. */
  private void source(List<SqlTerm> terms, IntFunction<SqlTarget> targets) {
    for (List<SqlTerm> part : split(terms, "UNION")) {
      List<SqlTerm> query = skipping(part, "ALL", "DISTINCT");
      if (find(query, "VALUES", "VALUE") == 0) {
        rows(query, targets);
      } else if (!query.isEmpty() && query.get(0) instanceof Group group) {
        source(group.terms(), targets);
      } else {
        select(skipping(after(query, "SELECT"), "ALL", "DISTINCT"), targets);
      }
    }
  }

  private void rows(List<SqlTerm> terms, IntFunction<SqlTarget> targets) {
    for (SqlTerm term : terms) {
      if (term instanceof Group row) {
        List<List<SqlTerm>> values = split(row.terms(), ",");
        for (int i = 0; i < values.size(); i++) {
          value(values.get(i), new Assignment(targets.apply(i)));
        }
      }
    }
  }

  private void select(List<SqlTerm> terms, IntFunction<SqlTarget> targets) {
    List<List<SqlTerm>> items = split(before(terms, "FROM", "WHERE", "LIMIT"), ",");
    for (int i = 0; i < items.size(); i++) {
      if (lastName(items.get(i)).equals("*")) {
        if (items.size() == 1) {
          source(after(terms, "FROM"), targets);
        }
        return; // The places of later items are not known.
      }
      value(withoutAlias(items.get(i)), new Assignment(targets.apply(i)));
    }
  }

  private void set(List<SqlTerm> terms, List<Reference> tables) {
    for (List<SqlTerm> item : split(before(terms, "WHERE", "ORDER", "LIMIT"), ",")) {
      List<SqlTerm> name = before(item, "=", ":=");
      List<Owner> owners =
          tables.stream()
              .filter(table -> name.size() < 3 || table.isCalled(name.get(name.size() - 3).name()))
              .map(Reference::owner)
              .toList();
      List<SqlTerm> value = after(item, "=", ":=");
      // An amount that is added to the column must suit it too.
      boolean sum = lastName(before(value, "+", "-")).equalsIgnoreCase(lastName(name));
      value(
          sum ? after(value, "+", "-") : value,
          new Assignment(SqlTarget.named(owners, lastName(name)), false, sum, null));
    }
  }

  /** Follows an expression through whatever only chooses among values. */
  private void value(List<SqlTerm> terms, Assignment way) {
    if (terms.size() == 1 && terms.get(0) instanceof Gap gap) {
      found.put(gap.index(), way);
    } else if (terms.size() == 1 && terms.get(0) instanceof Group group) {
      if (find(group.terms(), "CASE") == 0) {
        for (List<SqlTerm> branch : split(after(group.terms(), "THEN"), "THEN", "ELSE")) {
          value(before(branch, "WHEN"), way.inBranch());
        }
      } else if (find(group.terms(), "SELECT") < group.terms().size()) {
        results(group).forEach(result -> value(result, way.inBranch()));
      } else {
        value(group.terms(), way);
      }
    } else if (terms.size() == 2 && terms.get(1) instanceof Group arguments) {
      function(terms.get(0), arguments.terms(), way);
    }
  }

  private void function(SqlTerm name, List<SqlTerm> arguments, Assignment way) {
    if (name.is("COALESCE", "IFNULL", "NVL", "GREATEST", "LEAST")) {
      split(arguments, ",").forEach(argument -> value(argument, way.inBranch()));
    } else if (name.is("IF")) {
      split(after(arguments, ","), ",").forEach(argument -> value(argument, way.inBranch()));
    } else if (name.is("NULLIF")) {
      value(
          before(arguments, ","),
          new Assignment(way.target(), way.conditional(), way.added(), lastName(arguments)));
    }
  }

  private static List<SqlTerm> withoutAlias(List<SqlTerm> item) {
    List<SqlTerm> value = before(item, "AS");
    boolean bareAlias = value.size() > 1 && !lastName(value).isEmpty();
    return bareAlias ? value.subList(0, value.size() - 1) : value;
  }

  private static boolean isQuery(Group group) {
    return find(group.terms(), "SELECT", "VALUES") < group.terms().size();
  }

  private static String lastName(List<SqlTerm> terms) {
    return terms.isEmpty() ? "" : terms.get(terms.size() - 1).name();
  }
}
