package io.afterword.webhook;

import io.afterword.xml.XmlDocument;
import java.util.Locale;
import java.util.regex.Pattern;

/** Tells a well-formed web page, such as a notice of maintenance, from a service's XML. */
final class HtmlPage {
  private static final Pattern FRAGMENT =
      Pattern.compile("(?i)body|center|div|h[1-6]|p|pre|span|b");

  private HtmlPage() {}

  /**
   * Refuses a page, in which every value would seem to be missing, unless the XPath asks for one.
   */
  static void refuse(XmlDocument document, String contentType, String xpath) {
    String root = String.valueOf(document.select("local-name(/*)").get(0));
    boolean page =
        root.equalsIgnoreCase("html")
            || (contentType.toLowerCase(Locale.ROOT).contains("html")
                && FRAGMENT.matcher(root).matches());
    if (page && !Pattern.compile("[/:}]" + root + "\\b").matcher(xpath).find()) {
      throw EarlyOutcome.fail(
          "The reply is an HTML page; an xpath that is meant to read one starts with /" + root);
    }
  }
}
