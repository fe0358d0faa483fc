package io.afterword.xml;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A table and the columns of it that are written, as the database describes them. */
record Table(String name, String quoted, List<Table.Column> columns, int textType) {
  /** Binds one value for each column, starting at this parameter. */
  void bind(PreparedStatement statement, int first, @Nullable Object[] values) throws SQLException {
    for (int i = 0; i < values.length; i++) {
      if (textType != Types.VARCHAR && values[i] instanceof String text) {
        statement.setObject(first + i, text, textType);
      } else {
        columns.get(i).bind(statement, first + i, values[i]);
      }
    }
  }

  /** How a column relates to time zones. */
  enum Zone {
    NONE,
    /** MariaDB's TIMESTAMP, which is written in the session's zone. */
    SESSION,
    STORED
  }

  /**
   * One column.
   *
   * @param declared the database's name for the type, with the labels of an ENUM or SET
   */
  record Column(String name, String quoted, XmlType type, String declared, int scale, Zone zone) {
    /** CONVERT_TZ would leave a time that is out of range as it is, and so let another one in. */
    String placeholder() {
      return zone == Zone.SESSION
          ? "TIMESTAMPADD(MINUTE, TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), NOW()), ?)"
          : "?";
    }

    /** Takes times from {@link DateTimes#inUtc}. */
    void bind(PreparedStatement statement, int index, @Nullable Object value) throws SQLException {
      if (value == null) {
        statement.setNull(index, Types.NULL);
      } else if (value instanceof String text) {
        statement.setString(index, text);
      } else if (value instanceof Long number) {
        statement.setLong(index, number);
      } else if (value instanceof LocalDateTime time && zone == Zone.STORED) {
        statement.setObject(index, time.atOffset(ZoneOffset.UTC));
      } else {
        statement.setObject(index, value);
      }
    }
  }
}
