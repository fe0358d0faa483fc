package io.afterword.xml;

/** What is wrong with a document, and where. Lines and columns count from 1. */
public record XmlFault(int line, int column, String reason) {
  @Override
  public String toString() {
    return "XML line %d, column %d: %s".formatted(line, column, reason);
  }
}
