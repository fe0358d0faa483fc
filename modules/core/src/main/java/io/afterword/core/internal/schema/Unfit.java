package io.afterword.core.internal.schema;

/** Why a value does not fit its column. The message is safe to show: it never quotes the value. */
final class Unfit extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  Unfit(String message) {
    super(message);
  }
}
