package io.afterword.core.internal.operations;

import io.afterword.core.internal.engine.Node;

/** A node's background work. */
public final class Chores {
  private Chores() {}

  public static Chores start(Node node) {
    return new Chores();
  }

  /** Publishes the last figures of a node that is closing. */
  public void finish() {}
}
