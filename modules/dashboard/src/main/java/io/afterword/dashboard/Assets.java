package io.afterword.dashboard;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The page's files, from the jar. They hold no data, so they need no token. */
final class Assets {
  private static final Pattern NAME = Pattern.compile("/[a-z-]+\\.(html|js|css|svg)");
  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html", "js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");

  private Assets() {}

  static Optional<Reply> find(String path) {
    Matcher name = NAME.matcher(path.equals("/") ? "/index.html" : path);
    if (!name.matches()) {
      return Optional.empty();
    }
    try (InputStream in = Assets.class.getResourceAsStream("assets" + name.group())) {
      String type = TYPES.get(name.group(1)) + "; charset=utf-8";
      return in == null ? Optional.empty() : Optional.of(new Reply(200, type, in.readAllBytes()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
