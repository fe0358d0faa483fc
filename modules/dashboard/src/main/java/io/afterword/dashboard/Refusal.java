package io.afterword.dashboard;

/** A request that is answered with an error status and a message for whoever sent it. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  final int status;

  Refusal(int status, String message) {
    super(message, null, false, false);
    this.status = status;
  }
}
