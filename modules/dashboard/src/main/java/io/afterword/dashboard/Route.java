package io.afterword.dashboard;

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
    CHANGE
  }

  Route(Kind kind, String path, Function<Request, Object> answer, String... parameters) {
    this(kind, "/api/" + path, Set.of(parameters), answer);
  }
}
