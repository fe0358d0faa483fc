package io.afterword.core;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.List;

/** Every problem that start-up found, each with its fix. Nothing was installed. */
public final class StartupException extends AfterwordException {
  private static final long serialVersionUID = 1;

  private final String[] problems;

  public StartupException(Collection<String> problems) {
    super(
        problems.stream()
            .map(problem -> "\n  - " + problem)
            .collect(joining("", "Afterword cannot start:", "")));
    this.problems = problems.toArray(String[]::new);
  }

  public List<String> problems() {
    return List.of(problems);
  }
}
