package io.afterword.jpa;

import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.hibernate.metamodel.mapping.SelectableMapping;
import org.hibernate.sql.Template;
import org.jspecify.annotations.Nullable;

/**
 * What Hibernate's connections take for granted.
 *
 * @param qualifiers the names that may stand before a table of this database
 * @param sessionZone the zone in which MariaDB shows a TIMESTAMP to the driver; null for H2, which
 *     hands over the instant itself
 */
record Site(List<String> qualifiers, @Nullable ZoneId sessionZone) {

  static Site of(Connection connection) throws SQLException {
    boolean h2 = connection.getMetaData().getDatabaseProductName().equals("H2");
    return new Site(
        Stream.of(connection.getCatalog(), connection.getSchema())
            .filter(Objects::nonNull)
            .toList(),
        h2 ? null : sessionZone(connection));
  }

  /** Hibernate's form of a table's name, without quotes or this database's own qualifiers. */
  String table(String expression) {
    List<String> parts = Stream.of(expression.split("\\.")).map(Site::unquoted).toList();
    return parts.stream()
        .skip(
            parts.stream()
                .limit(parts.size() - 1)
                .takeWhile(part -> qualifiers.stream().anyMatch(part::equalsIgnoreCase))
                .count())
        .collect(joining("."));
  }

  static String column(SelectableMapping selectable) {
    return unquoted(selectable.getSelectionExpression());
  }

  /** Whether Hibernate selects an expression in the column's place. */
  static boolean isTransformed(SelectableMapping selectable) {
    String read = selectable.getCustomReadExpression();
    return read != null
        && !unquoted(read.replace(Template.TEMPLATE + ".", ""))
            .equalsIgnoreCase(column(selectable));
  }

  private static String unquoted(String name) {
    return name.replaceAll("^[`\"]|[`\"]$", "");
  }

  private static ZoneId sessionZone(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet result =
            statement.executeQuery(
                "SELECT @@time_zone, TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW())")) {
      result.next();
      String name = result.getString(1);
      if (ZoneId.getAvailableZoneIds().contains(name)) {
        return ZoneId.of(name);
      }
      // SYSTEM does not say which zone it is. One that agrees with ours is taken to be ours.
      ZoneOffset offset = ZoneOffset.ofTotalSeconds(result.getInt(2));
      ZoneId own = ZoneId.systemDefault();
      return name.equals("SYSTEM") && own.getRules().getOffset(Instant.now()).equals(offset)
          ? own
          : offset;
    }
  }
}
