package io.afterword.core.spi.shared;

/**
 * A queue as the database lists it.
 *
 * @param subscribed whether it takes messages; without a subscriber, nobody would ever get them
 */
public record StoredQueue(String name, String format, boolean stopped, boolean subscribed) {
  public static String table(String queue) {
    return "afterword_queue_" + queue;
  }
}
