package io.afterword.messaging;

import io.afterword.core.Installation;
import io.afterword.core.Operations;
import io.afterword.core.operations.Triggers;
import io.afterword.core.spi.MessagingStorage;
import java.util.List;
import javax.sql.DataSource;

/** The engine's triggers on one of our tables: a queue's subscribers, or a stream's task. */
record Followers(MessagingStorage storage, DataSource dataSource, String table) {
  List<String> names() {
    return storage.triggersOn(table);
  }

  Triggers controls() {
    return Operations.connect(dataSource).triggers();
  }

  /** Lets a removal fail before its first step, not half way. */
  void checkNotRunning() {
    names().forEach(name -> storage.checkRemovable(name, true));
  }

  void uninstall(String trigger, boolean discardPending) {
    Installation.in(dataSource).uninstall(trigger, discardPending);
  }
}
