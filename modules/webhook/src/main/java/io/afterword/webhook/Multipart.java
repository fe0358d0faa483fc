package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.vertx.core.MultiMap;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the message in a {@code multipart/related} reply, as SOAP with attachments sends it. */
final class Multipart {
  private static final Pattern RELATED = Pattern.compile("(?i)multipart/related");
  private static final Pattern HEADER = Pattern.compile("(?im)^(content-(?:type|id)):([ -~]*)");

  private Multipart() {}

  /** The part that {@code start} names, or else the first. Empty for any other kind of reply. */
  static Optional<Reply> root(Reply reply) {
    if (!RELATED.matcher(reply.type()).lookingAt()) {
      return Optional.empty();
    }
    String start = bare(parameter(reply, "start"));
    String delimiter = "\r?\n--" + Pattern.quote(parameter(reply, "boundary"));
    return Pattern.compile(delimiter)
        .splitAsStream(" \n" + new String(reply.bytes(), ISO_8859_1))
        .skip(1)
        .map(text -> part(reply, text))
        .filter(
            part ->
                start.isEmpty()
                    || start.equals(bare(String.valueOf(part.headers().get("content-id")))))
        .findFirst();
  }

  private static Reply part(Reply whole, String text) {
    String[] halves = text.split("\r?\n\r?\n", 2);
    MultiMap headers = MultiMap.caseInsensitiveMultiMap();
    HEADER
        .matcher(halves[0])
        .results()
        .forEach(line -> headers.add(line.group(1), line.group(2).strip()));
    String body = halves.length == 2 ? halves[1] : "";
    return new Reply(whole.status(), headers, body.getBytes(ISO_8859_1), whole.limit());
  }

  private static String parameter(Reply reply, String name) {
    Matcher found =
        Pattern.compile("(?i);\\s*" + name + "=(\"[^\"]*\"|[^;\\s]*)").matcher(reply.type());
    return found.find() ? found.group(1).replace("\"", "") : "";
  }

  private static String bare(String id) {
    return id.replaceAll("[<>]", "");
  }
}
