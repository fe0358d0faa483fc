package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Optional;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/**
 * The fault in a reply of SOAP 1.1 or 1.2.
 *
 * @param code without its prefix
 */
record SoapFault(String code, String text) {
  private static final String FAULT =
      "(/Q{http://schemas.xmlsoap.org/soap/envelope/}Envelope | /Q{http://www.w3.org/2003/05/soap-envelope}Envelope)/Body/Fault";
  private static final String CODE = "(" + FAULT + ")[1]/string((faultcode, Code/Value)[1])";
  private static final String TEXT = "string((" + FAULT + "/(faultstring, Reason/Text))[1])";
  private static final Pattern SENDERS =
      Pattern.compile("(Client|Sender|VersionMismatch|MustUnderstand|DataEncodingUnknown)(\\..*)?");

  /** Whatever the reply's type says, since services mislabel their faults. */
  static Optional<SoapFault> in(Reply reply, ReplyContent content) {
    try {
      Optional<Reply> root = Multipart.root(reply);
      if (root.isPresent()) {
        return in(ReplyContent.of(root.get(), null));
      }
      return mayBeIn(reply.bytes()) ? in(content) : Optional.empty();
    } catch (EarlyOutcome tooLarge) {
      return Optional.empty();
    }
  }

  static Optional<SoapFault> in(ReplyContent content) {
    try {
      JsonNode code = content.select(CODE);
      return code.isMissingNode()
          ? Optional.empty()
          : Optional.of(
              new SoapFault(
                  code.asString().strip().replaceFirst(".*:", ""),
                  content.select(TEXT).asString()));
    } catch (EarlyOutcome notXml) {
      return Optional.empty();
    }
  }

  /** Spares most replies a search. A NUL means UTF-16 or UTF-32, where the word has other bytes. */
  private static boolean mayBeIn(byte[] body) {
    if (body.length == 0 || body[0] == '{' || body[0] == '[') {
      return false;
    }
    String bytes = new String(body, ISO_8859_1);
    return bytes.contains("Fault") || bytes.contains("\0");
  }

  /** Whether the same request would be refused again. */
  boolean blamesSender() {
    return SENDERS.matcher(code).matches();
  }
}
