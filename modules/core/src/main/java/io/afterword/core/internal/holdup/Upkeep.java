package io.afterword.core.internal.holdup;

import io.afterword.core.Listener;
import java.util.List;

/**
 * Background work that runs beside an engine. Added as a listener, it has its say in that engine's
 * health.
 */
public interface Upkeep extends Listener {
  /** What keeps failing, with its cause. Answers from memory. */
  List<String> warnings();
}
