package io.afterword.bench;

import java.util.concurrent.CompletableFuture;

/** The service that a handler calls. */
@FunctionalInterface
interface Adder {
  Adder INSTANT = (id, a, b) -> CompletableFuture.completedFuture(a + b);

  CompletableFuture<Long> add(long id, long a, long b);
}
