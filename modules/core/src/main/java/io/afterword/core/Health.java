package io.afterword.core;

import java.util.List;

/**
 * The state of one engine.
 *
 * @param problems what keeps work from being done now
 * @param warnings what may have kept changes from being captured
 * @param standingBy the triggers that another instance is running
 */
public record Health(List<String> problems, List<String> warnings, List<String> standingBy) {
  public boolean isHealthy() {
    return problems.isEmpty();
  }
}
