package io.afterword.core.internal.delivery;

/** A fault in a handler's use of steps, which another attempt would repeat. */
final class StepRefused extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  StepRefused(String message) {
    super(message);
  }
}
