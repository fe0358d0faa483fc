package io.afterword.core.internal.install;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.Operation;
import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.dialect.Catalog.Hook;
import io.afterword.core.internal.dialect.ParentHooks;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.internal.store.TriggerStore.Installed;
import io.afterword.core.internal.util.Hashes;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The hooks and triggers that the database has now, and how they differ from a definition. */
public record Survey(
    Capture capture,
    List<Hook> hooks,
    Map<Integer, Installed> installed,
    Map<Integer, Control> controls) {

  public static Survey of(Stores stores, Session session) throws SQLException {
    boolean migrated = stores.migrations().current(session) > 0;
    return new Survey(
        stores.dialect().capture(),
        stores.dialect().catalog().hooks(session),
        migrated ? stores.triggers().installed(session) : Map.of(),
        migrated ? stores.triggers().controls(session) : Map.of());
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

  /** Why the hooks need DDL; empty if they are right, or capture is switched off. */
  public Optional<String> fault(Definition definition) {
    Installed before = installed(definition);

    if (!isCapturing(definition)) {
      return Optional.empty();
    } else if (before == null) {
      return Optional.of("its database triggers are not installed");
    }
    return hookSet(definition)
        .fault(
            isUncaptured(definition) ? Optional.of(unhooked(definition)) : Optional.empty(),
            before.checksum().equals(checksum(definition)),
            "its database triggers were made for another definition or schema");
  }

  @Nullable Installed installed(Definition definition) {
    return installed.get(definition.mailboxIds().trigger());
  }

  @Nullable Control control(Definition definition) {
    return controls.get(definition.mailboxIds().trigger());
  }

  boolean isCapturing(Definition definition) {
    Control control = control(definition);
    return control == null || control.capturing();
  }

  /** Under a changed definition, a hook that is new is not one that went missing. */
  boolean isUncaptured(Definition definition) {
    Installed before = installed(definition);
    HookSet own = hookSet(definition);
    Set<String> present = own.inPlace();
    boolean unchanged = before != null && before.declaration().equals(definition.declaration());
    Set<String> wanted = new HashSet<>(own.wanted().keySet());
    if (!definition.fires(Operation.INSERT)) {
      wanted.remove(Capture.hookName(definition.firstName(), "insert")); // It captures no change.
    }
    if (!definition.fires(Operation.UPDATE) && !definition.tracksRows()) {
      wanted.remove(Capture.hookName(definition.firstName(), "update"));
    }
    return present.stream().allMatch(ParentHooks::includes)
        || (unchanged && !present.containsAll(wanted));
  }

  /** The first table that lacks a hook, for a message. */
  String unhooked(Definition definition) {
    HookSet own = hookSet(definition);
    return own.unhooked(own.wanted().keySet()).orElse(definition.table().name());
  }

  String checksum(Definition definition) {
    String source =
        capture.create(definition)
            + definition.declaration().toJson()
            + definition.layout().toJson();
    return Hashes.sha256(source.getBytes(UTF_8));
  }

  HookSet hookSet(Definition definition) {
    return new HookSet(
        definition.table(), capture.create(definition), hooksOf(definition.firstName()));
  }
}
