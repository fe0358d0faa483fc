package io.afterword.messaging;

import io.afterword.core.Installation;
import io.afterword.core.Operations;
import io.afterword.core.internal.install.Installer;
import io.afterword.core.internal.install.Uninstaller;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.store.TriggerStore;
import io.afterword.core.operations.Triggers;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;

/** The engine's triggers on one of our tables: a queue's subscribers, or a stream's task. */
record Followers(Schema schema, String table) {
  List<Declaration> installed(Session session) throws SQLException {
    return new Installer(schema.stores(), Schema.PATIENCE)
        .survey(session).installed().values().stream()
            .map(TriggerStore.Installed::declaration)
            .filter(declaration -> declaration.table().equalsIgnoreCase(table))
            .sorted(Comparator.comparing(Declaration::name))
            .toList();
  }

  List<String> names() {
    return schema.run("list the triggers on " + table, this::installed).stream()
        .map(Declaration::name)
        .toList();
  }

  Triggers controls() {
    return Operations.connect(schema.dataSource()).triggers();
  }

  /** Lets a removal fail before its first step, not half way. */
  void checkNotRunning() {
    names().forEach(name -> checkRemovable(name, true));
  }

  void checkRemovable(String trigger, boolean discardPending) {
    new Uninstaller(schema.stores()).checkRemovable(trigger, discardPending);
  }

  void uninstall(String trigger, boolean discardPending) {
    Installation.in(schema.dataSource()).uninstall(trigger, discardPending);
  }
}
