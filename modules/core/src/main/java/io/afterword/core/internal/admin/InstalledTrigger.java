package io.afterword.core.internal.admin;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.schema.Resolver;
import io.afterword.core.internal.store.PendingChanges;
import io.afterword.core.internal.store.Selection;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.internal.store.TriggerStore.Signal;
import io.afterword.core.operations.Filter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A trigger as the database has it, whether or not this process runs it. */
record InstalledTrigger(Stores stores, Sessions sessions, Declaration declaration) {

  String name() {
    return declaration.name();
  }

  int id() {
    return mailboxIds().trigger();
  }

  MailboxIds mailboxIds() {
    return declaration.mailboxIds();
  }

  boolean isStrict() {
    return declaration.has(Declaration.Option.STRICT);
  }

  PendingChanges pending() {
    return stores.pending(mailboxIds());
  }

  /** The declaration as it applies to its table now. */
  Definition definition() {
    return resolve(true);
  }

  /** The same without the columns that have gone, so that rows can be looked up during a drift. */
  Definition fittingPart() {
    return resolve(false);
  }

  Selection selection(Filter filter) {
    return Selection.of(filter, key -> RowRef.find(this, key).spellings());
  }

  Control control(Session session) throws SQLException {
    return control(stores.triggers().controls(session));
  }

  /** A trigger that was installed by script has no row until an engine starts. */
  Control control(Map<Integer, Control> controls) {
    return controls.getOrDefault(id(), new Control(id(), name(), null, false, true, 0, 0, 0, null));
  }

  void signal(Signal signal) {
    sessions.write(session -> stores.triggers().signal(session, id(), name(), signal));
  }

  private Definition resolve(boolean whole) {
    List<String> problems = new ArrayList<>();
    Optional<Definition> definition =
        sessions
            .read(session -> stores.dialect().catalog().table(session, declaration.table()))
            .map(table -> Resolver.resolve(declaration, table, problems::add));
    if (definition.isEmpty()) {
      problems.add("table " + declaration.table() + " is missing");
    }
    if (!problems.isEmpty()
        && (whole || definition.stream().allMatch(found -> found.table().key().isEmpty()))) {
      throw new AfterwordException(
          "Trigger %s no longer fits its table: %s"
              .formatted(declaration.name(), String.join("; ", problems)));
    }
    return definition.orElseThrow();
  }
}
