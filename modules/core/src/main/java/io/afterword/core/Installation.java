package io.afterword.core;

import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.install.Uninstaller;
import io.afterword.core.internal.store.Stores;
import javax.sql.DataSource;

/**
 * Removes Afterword from a database. Writers keep working after each step, so it can be repeated.
 */
public final class Installation {
  private final Uninstaller uninstaller;

  private Installation(DataSource dataSource) {
    this.uninstaller = new Uninstaller(Stores.of(Database.open(dataSource, 1)));
  }

  public static Installation in(DataSource dataSource) {
    return new Installation(dataSource);
  }

  /**
   * Removes one trigger with its history.
   *
   * @param discardPending whether to go ahead although changes are pending or dead letters remain
   * @throws AfterwordException if an engine is running the trigger, or work would be lost
   */
  public void uninstall(String trigger, boolean discardPending) {
    uninstaller.removeTrigger(trigger, discardPending);
  }

  /** Removes every trigger as {@link #uninstall} does, and then Afterword's tables. */
  public void uninstallAll(boolean discardPending) {
    uninstaller.removeAll(discardPending);
  }
}
