package io.afterword.core;

import io.afterword.fixtures.TestDatabase;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The base of tests that must hold on every database alike. */
@ParameterizedClass
@MethodSource("io.afterword.core.Db#underTest")
public abstract class OnEachDatabase extends EngineCase {
  @Parameter protected Db kind;

  @Override
  protected TestDatabase createDatabase() {
    return kind.create();
  }
}
