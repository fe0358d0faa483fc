package io.afterword.core.internal.install;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.Catalog.Hook;
import io.afterword.core.internal.dialect.ParentHooks;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Table;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The hooks that one trigger or stream should have on its table and the parents, beside those that
 * it has.
 *
 * @param wanted the statements that make each hook, by its name
 */
record HookSet(Table table, Map<String, List<String>> wanted, List<Hook> present) {
  Set<String> inPlace() {
    return present.stream().filter(hook -> hook.isInPlace(table)).map(Hook::name).collect(toSet());
  }

  /** The first table that lacks one of these hooks. */
  Optional<String> unhooked(Collection<String> names) {
    Set<String> inPlace = inPlace();
    return names.stream()
        .filter(name -> !inPlace.contains(name))
        .min(Comparator.comparing(ParentHooks::includes))
        .map(name -> ParentHooks.home(table, name));
  }

  /**
   * Why the hooks need DDL.
   *
   * @param unhooked a table whose changes are missed
   * @param current whether the stored checksum is that of the wanted hooks
   * @param outdated what to say if they are other hooks than the wanted ones
   */
  Optional<String> fault(Optional<String> unhooked, boolean current, String outdated) {
    if (unhooked.isPresent()) {
      return Optional.of("its database triggers are missing from table " + unhooked.get());
    } else if (Catalog.Definer.MISSING.ownsAny(present)) {
      return Optional.of(Catalog.Definer.GONE);
    } else if (present.stream().anyMatch(Hook::disturbed)) {
      return Optional.of("its database triggers on a parent table must be made again");
    }
    return current && present.size() == wanted.size() ? Optional.empty() : Optional.of(outdated);
  }

  /** Those that are not wanted, or are on the wrong table. */
  List<Hook> unwanted() {
    return present.stream()
        .filter(hook -> !wanted.containsKey(hook.name()) || !hook.isInPlace(table))
        .toList();
  }

  void replace(Session session, Capture capture, Duration patience) throws SQLException {
    drop(session, capture, unwanted(), patience);
    for (Map.Entry<String, List<String>> hook : wanted.entrySet()) {
      for (String statement : hook.getValue()) {
        capture.alter(session, ParentHooks.home(table, hook.getKey()), statement, patience);
      }
    }
  }

  static void drop(Session session, Capture capture, List<Hook> hooks, Duration patience)
      throws SQLException {
    for (Hook hook : hooks) {
      capture.alter(session, hook.table(), capture.drop(hook.name()), patience);
    }
  }
}
