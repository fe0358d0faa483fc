package io.afterword.core.internal.install;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.Catalog.Hook;
import io.afterword.core.internal.dialect.ParentHooks;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.internal.store.TriggerStore.Installed;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The hooks and triggers that the database has now. */
public record Survey(
    Capture capture,
    List<Hook> hooks,
    Map<Integer, Installed> installed,
    Map<Integer, Control> controls) {
  public static Survey of(Stores stores, Session session) throws SQLException {
    int version = stores.migrations().current(session);
    TriggerStore triggers = stores.triggers();
    Map<Integer, Control> controls =
        version == 0
            ? Map.of()
            : version < stores.migrations().latest()
                ? triggers.controlsOfFormat1(session)
                : triggers.controls(session);
    return new Survey(
        stores.dialect().capture(),
        stores.dialect().catalog().hooks(session),
        version == 0 ? Map.of() : triggers.installed(session),
        controls);
  }

  List<Hook> hooksOf(String trigger) {
    List<String> names = Capture.hookNames(trigger);
    return hooks.stream()
        .filter(hook -> names.contains(hook.name()) || ParentHooks.belongsTo(trigger, hook.name()))
        .toList();
  }

  /** In alphabetical order. */
  List<Declaration> declarations() {
    return installed.values().stream()
        .map(Installed::declaration)
        .sorted(Comparator.comparing(Declaration::name))
        .toList();
  }

  Optional<String> firstName(String name) {
    return installed.values().stream()
        .map(Installed::declaration)
        .filter(each -> each.isKnownAs(name))
        .map(Declaration::firstName)
        .findFirst();
  }

  /** The triggers on one of our own tables. */
  public List<Declaration> on(String table) {
    return declarations().stream().filter(each -> each.table().equalsIgnoreCase(table)).toList();
  }

  @Nullable Installed installed(Definition definition) {
    return installed.get(definition.mailboxIds().trigger());
  }

  boolean isCapturing(int trigger) {
    Control control = controls.get(trigger);
    return control == null || control.capturing();
  }

  /** A list of all hooks misses a table that is being altered. Asked by name, the server waits. */
  Survey confirmed(Session session, Catalog catalog, Table table) throws SQLException {
    Set<String> tables = table.andParents().collect(toSet());
    List<Hook> all = new ArrayList<>(catalog.hooksOn(session, tables));
    hooks.stream().filter(hook -> !tables.contains(hook.table())).forEach(all::add);
    return new Survey(capture, all, installed, controls);
  }

  /** Every name on the trigger's own table, and the present ones on its parents. */
  List<String> hookNames(String trigger) {
    Stream<String> onParents =
        hooks.stream().map(Hook::name).filter(name -> ParentHooks.belongsTo(trigger, name));
    return Stream.concat(Capture.hookNames(trigger).stream(), onParents.sorted()).toList();
  }
}
