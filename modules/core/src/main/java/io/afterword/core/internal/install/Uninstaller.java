package io.afterword.core.internal.install;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.Catalog.Hook;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.internal.store.PendingChanges;
import io.afterword.core.internal.store.PendingScope;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerRemoval;
import io.afterword.core.internal.store.TriggerStore.Control;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Removes triggers: hooks first and the outbox last, so that writers work after every step. */
public record Uninstaller(Stores stores) {
  /** Refuses as {@link #removeTrigger} would, and changes nothing. */
  public void checkRemovable(String name, boolean discardPending) {
    exclusively(
        session -> {
          Survey survey = Survey.of(stores, session);
          checkRemovable(session, survey, declaration(survey, name), discardPending);
        });
  }

  public void removeTrigger(String name, boolean discardPending) {
    exclusively(
        session -> {
          Survey survey = Survey.of(stores, session);
          Declaration declaration = declaration(survey, name);
          stopCapturing(session, survey, List.of(declaration), discardPending);
          new TriggerRemoval(stores.dialect()).deleteRows(session, declaration.mailboxIds());
        });
  }

  public void removeAll(boolean discardPending) {
    exclusively(
        session -> {
          Survey survey = Survey.of(stores, session);
          stopCapturing(session, survey, survey.declarations(), discardPending);
          List<Hook> left = stores.dialect().catalog().hooks(session);
          HookSet.drop(session, survey.capture(), left, Capture.PATIENCE);
          survey.capture().removeUnused(session);
          survey.capture().removeHelpers(session);
          stores.migrations().dropTables(session);
        });
  }

  /** Drops a trigger's hooks, wherever they are. */
  public void dropHooks(Session session, Declaration declaration) throws SQLException {
    Catalog catalog = stores.dialect().catalog();
    Survey listed =
        new Survey(stores.dialect().capture(), catalog.hooks(session), Map.of(), Map.of());
    Table table = catalog.table(session, declaration.table()).orElse(null);
    Survey survey = table == null ? listed : listed.confirmed(session, catalog, table);
    for (String name : survey.hookNames(declaration.firstName())) {
      List<Hook> named = survey.hooks().stream().filter(each -> each.name().equals(name)).toList();
      HookSet.drop(session, survey.capture(), named, Capture.PATIENCE);
    }
  }

  private static Declaration declaration(Survey survey, String name) {
    for (Declaration each : survey.declarations()) {
      if (each.name().equalsIgnoreCase(name)) {
        return each;
      }
    }
    List<String> names = survey.declarations().stream().map(Declaration::name).toList();
    throw new AfterwordException(
        "There is no trigger " + name + "; the installed ones are " + names);
  }

  /** Looks for pending work before and after, since a writer may commit in between. */
  private void stopCapturing(
      Session session, Survey survey, List<Declaration> declarations, boolean discardPending)
      throws SQLException {
    for (Declaration declaration : declarations) {
      checkRemovable(session, survey, declaration, discardPending);
    }
    List<String> stopped = new ArrayList<>();
    for (Declaration declaration : declarations) {
      dropHooks(session, declaration);
      stopped.add(declaration.name());
      long late = discardPending ? 0 : pending(session, declaration);
      if (late > 0) {
        throw new AfterwordException(
            "Capture has stopped for %s, but %s pending changes of %s arrived just before. Say that they may be discarded, or start an engine, which finishes them and captures again"
                .formatted(stopped, late, declaration.name()));
      }
    }
  }

  private void checkRemovable(
      Session session, Survey survey, Declaration declaration, boolean discardPending)
      throws SQLException {
    Control control = survey.controls().get(declaration.mailboxIds().trigger());
    if (control != null && control.ownerGroup() != null) {
      throw new AfterwordException(
          "An engine is running trigger "
              + declaration.name()
              + ", and would install it again; stop that engine first");
    }
    long pending = discardPending ? 0 : pending(session, declaration);
    if (pending > 0) {
      throw new AfterwordException(
          "Trigger %s has %s pending changes and dead letters; let an engine finish them, or say that they may be discarded"
              .formatted(declaration.name(), pending));
    }
  }

  private long pending(Session session, Declaration declaration) throws SQLException {
    PendingChanges pending = stores.pending(declaration.mailboxIds());
    return pending.count(session, PendingScope.ALL_WITH_DEAD).total();
  }

  private void exclusively(Database.Task task) {
    try {
      stores.database().exclusively(task);
    } catch (SQLException e) {
      throw new AfterwordException(
          "Uninstalling stopped, and can be repeated: " + e.getMessage(), e);
    }
  }
}
