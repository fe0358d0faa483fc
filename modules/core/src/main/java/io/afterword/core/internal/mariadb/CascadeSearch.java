package io.afterword.core.internal.mariadb;

import static java.util.stream.Collectors.toMap;

import io.afterword.Operation;
import io.afterword.core.internal.mariadb.Cascade.Effect;
import io.afterword.core.internal.mariadb.Cascade.Step;
import io.afterword.core.internal.schema.ForeignKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/** Follows foreign keys down from a parent table as InnoDB does, unrolling cycles. Use it once. */
final class CascadeSearch {
  /** InnoDB fails a statement that cascades deeper. */
  private static final int MAX_DEPTH = 15;

  /** Each step is a loop in a hook. Two cycles through one table would make thousands. */
  private static final int MAX_STEPS = 200;

  private static final int MAX_TRIED = 20_000;

  private final List<ForeignKey> keys;
  private final String table;
  private final Predicate<Effect> matters;
  private final List<ForeignKey> path = new ArrayList<>();
  private final Set<String> cyclic = new TreeSet<>();
  private int kept;
  private int tried;

  CascadeSearch(List<ForeignKey> keys, String table, Predicate<Effect> matters) {
    this.keys = keys;
    this.table = table;
    this.matters = matters;
  }

  /** The steps that follow this operation on the parent, which may be in another database. */
  List<Step> from(String parent, boolean local, Operation operation) {
    if (operation == Operation.DELETE) {
      return below(parent, local, Effect.DELETED, Set.of());
    }
    Map<String, String> referenced =
        keys.stream()
            .filter(key -> key.parent().equals(parent))
            .flatMap(key -> key.parentColumns().stream())
            .distinct()
            .collect(toMap(column -> column, column -> column));
    Effect cause = new Effect(referenced.keySet(), referenced);
    return below(parent, local, cause, local ? Set.of(parent) : Set.of());
  }

  /** Whether the search was given up, so that its steps are incomplete. */
  boolean isExhausted() {
    return kept > MAX_STEPS || tried > MAX_TRIED;
  }

  /** The names of the keys that came twice on one path. */
  Set<String> cyclic() {
    return cyclic;
  }

  /** InnoDB refuses to update a table twice on one path, so {@code updated} ones end it. */
  private List<Step> below(String parent, boolean local, Effect cause, Set<String> updated) {
    List<Step> steps = new ArrayList<>();
    for (ForeignKey key : keys) {
      if (key.parent().equals(parent)
          && key.local() == local
          && !updated.contains(key.child())
          && path.size() < MAX_DEPTH
          && !isExhausted()) {
        effect(key, cause).flatMap(effect -> step(key, effect, updated)).ifPresent(steps::add);
      }
    }
    return steps;
  }

  private Optional<Step> step(ForeignKey key, Effect effect, Set<String> updated) {
    tried++;
    if (path.contains(key)) {
      cyclic.add(key.name());
    }
    Set<String> nowUpdated = new TreeSet<>(updated);
    if (effect.operation() == Operation.UPDATE) {
      nowUpdated.add(key.child());
    }
    path.add(key);
    List<Step> next = below(key.child(), true, effect, nowUpdated);
    path.remove(path.size() - 1);
    boolean captured = key.child().equals(table) && matters.test(effect);
    if (!captured && next.isEmpty()) {
      return Optional.empty();
    }
    kept++;
    return Optional.of(new Step(key, effect, captured, next));
  }

  private static Optional<Effect> effect(ForeignKey key, Effect cause) {
    ForeignKey.Action action = key.actions().get(cause.operation());
    Set<String> changed = new TreeSet<>();
    Map<String, String> sources = new HashMap<>();
    for (int i = 0; i < key.columns().size(); i++) {
      String referenced = key.parentColumns().get(i);
      String source = cause.sources().get(referenced);
      if (cause.changed().contains(referenced)) {
        changed.add(key.columns().get(i));
      }
      if (source != null) {
        sources.put(key.columns().get(i), source);
      }
    }
    if (action == null || (cause.operation() == Operation.UPDATE && changed.isEmpty())) {
      return Optional.empty();
    }
    Effect nulled = new Effect(Set.copyOf(key.columns()), Map.of());
    return Optional.of(
        action == ForeignKey.Action.SET_NULL ? nulled : new Effect(changed, sources));
  }
}
