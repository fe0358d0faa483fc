package io.afterword.xml;

import java.util.Collection;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Saxon keeps each namespace for the life of the JVM, so documents may add only so many. */
final class Namespaces {
  static final int MAX_COUNT = 20_000;
  static final int MAX_LENGTH = 500;

  private static final Set<String> SEEN = ConcurrentHashMap.newKeySet();

  private Namespaces() {}

  /** A mapping's own are always admitted. */
  static void declare(Collection<String> uris) {
    SEEN.addAll(uris);
  }

  static boolean admits(String uri) {
    if (uri.isEmpty() || SEEN.contains(uri)) {
      return true;
    }
    boolean room = uri.length() <= MAX_LENGTH && SEEN.size() < MAX_COUNT;
    if (room) {
      SEEN.add(uri);
    }
    return room;
  }
}
