package io.afterword.spring;

import io.afterword.core.AfterwordBuilder;

/** A bean that has the last word on the engine's builder, after properties and triggers. */
@FunctionalInterface
public interface AfterwordCustomizer {
  void customize(AfterwordBuilder builder);
}
