package io.afterword.bench;

import java.util.concurrent.atomic.LongAdder;

/** Counts the calls of a service. */
final class CallCount {
  private final LongAdder calls = new LongAdder();

  Adder of(Adder adder) {
    return (id, a, b) -> {
      calls.increment();
      return adder.add(id, a, b);
    };
  }

  void await(long count) {
    Lab.await(count + " calls", () -> calls.sum() >= count);
  }
}
