package io.afterword.xml;

import java.sql.SQLDataException;

/** A document that cannot be loaded. Thrown from a write-back, it makes a dead letter at once. */
public final class InvalidXmlException extends SQLDataException {
  private static final long serialVersionUID = 1;

  private final int line;
  private final int column;
  private final String reason;

  InvalidXmlException(int line, int column, String reason) {
    super(new XmlFault(line, column, reason).toString(), "2200M");
    this.line = line;
    this.column = column;
    this.reason = reason;
  }

  public XmlFault fault() {
    return new XmlFault(line, column, reason);
  }
}
