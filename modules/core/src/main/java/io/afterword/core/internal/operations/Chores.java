package io.afterword.core.internal.operations;

import io.afterword.core.internal.engine.Node;

/** Starts a node's background work. */
public final class Chores {
  private Chores() {}

  public static void start(Node node) {}
}
