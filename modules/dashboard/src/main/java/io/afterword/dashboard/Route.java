package io.afterword.dashboard;

import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** One endpoint of the JSON API. Its answer is encoded as JSON. */
record Route(Kind kind, String path, Set<String> parameters, Function<Request, Object> answer) {

  enum Kind {
    /** A GET that is answered from memory. */
    RECALL,
    /** A GET that reads the database. */
    QUERY,
    /** A POST, which read-only mode refuses. */
    CHANGE;

    /** Takes the path below {@code /api/} with its parameters, as in {@code runs?trigger&key}. */
    Route at(String form, Function<Request, Object> answer) {
      List<String> words = List.of(form.split("[?&]"));
      return new Route(
          this, "/api/" + words.get(0), Set.copyOf(words.subList(1, words.size())), answer);
    }
  }
}
