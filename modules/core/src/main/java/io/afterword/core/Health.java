package io.afterword.core;

import java.util.List;

/**
 * The state of one engine.
 *
 * @param problems what keeps this engine from its work
 * @param warnings what holds some work up although the engine is sound, and gaps in capture
 * @param standingBy the triggers that another instance is running
 */
public record Health(List<String> problems, List<String> warnings, List<String> standingBy) {
  public boolean isHealthy() {
    return problems.isEmpty();
  }
}
