package io.afterword.server.config;

import static java.util.Objects.requireNonNullElse;

import com.typesafe.config.ConfigOrigin;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** A line of a file; 0 for the file as a whole. */
record Place(String file, int line) {
  static final Comparator<Place> ORDER =
      Comparator.comparing(Place::file).thenComparingInt(Place::line);

  /** A value from the environment has no line, so it takes its block's. */
  static Place of(@Nullable ConfigOrigin origin, Place enclosing) {
    return origin == null || origin.lineNumber() < 1
        ? enclosing
        : new Place(requireNonNullElse(origin.filename(), enclosing.file), origin.lineNumber());
  }

  @Override
  public String toString() {
    return line == 0 ? file : file + ":" + line;
  }
}
