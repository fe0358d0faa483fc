package io.afterword.jpa;

import io.afterword.core.spi.Tables;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.ZoneId;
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
 * @param sessionZone the zone in which the driver is shown a TIMESTAMP; null if it gets the instant
 */
record Site(List<String> qualifiers, @Nullable ZoneId sessionZone) {

  static Site of(Connection connection) throws SQLException {
    return new Site(
        Stream.of(connection.getCatalog(), connection.getSchema())
            .filter(Objects::nonNull)
            .toList(),
        Tables.destinations(connection).sessionZone().orElse(null));
  }

  /** Hibernate's form of a table's name, without quotes or this database's own qualifiers. */
  String table(String expression) {
    List<String> parts = Stream.of(expression.split("\\.")).map(Site::unquoted).toList();
    int own = 0;
    while (own < parts.size() - 1
        && qualifiers.stream().anyMatch(parts.get(own)::equalsIgnoreCase)) {
      own++;
    }
    return String.join(".", parts.subList(own, parts.size()));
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
}
