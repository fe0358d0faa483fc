package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.jdbc.SqlText.allOf;
import static io.afterword.core.internal.jdbc.SqlText.commas;

import io.afterword.core.internal.dialect.StreamLayout;
import io.afterword.core.internal.schema.Column;
import java.util.List;
import java.util.function.BiFunction;

/** Writes the query that reduces a table of changes to their net effect. */
record NetChange(StreamLayout layout, String changes) {
  /** The stream's columns, each written by the function from the alias {@code c}. */
  String select(BiFunction<String, Column, String> value) {
    return """
        SELECT %s,
          IF(c.metadata$sign < 0, 'DELETE', 'INSERT') AS metadata$action,
          n.isupdate AS metadata$isupdate
        FROM (%s) n STRAIGHT_JOIN %s c ON c.metadata$id = n.id
        """
        .formatted(
            layout.list(column -> value.apply("c", column) + " AS " + column.sql()),
            survivors(),
            changes);
  }

  /** The ids of the images that remain, and whether each is half of an update. */
  private String survivors() {
    if (layout.appendOnly()) {
      return "SELECT metadata$id AS id, FALSE AS isupdate FROM %s WHERE metadata$sign > 0"
          .formatted(changes);
    }
    return layout.key().isEmpty() ? byContent() : byKey();
  }

  /** Of each key, the first image if it is an old one, and the last if it is a new one. */
  private String byKey() {
    return """
        SELECT IF(side.sign < 0, k.first_id, k.last_id) AS id,
          f.metadata$sign < 0 AND l.metadata$sign > 0 AS isupdate
        FROM (SELECT MIN(metadata$id) AS first_id, MAX(metadata$id) AS last_id
              FROM %1$s c WHERE metadata$sign <> 0 GROUP BY %2$s) k
        STRAIGHT_JOIN %1$s f ON f.metadata$id = k.first_id
        STRAIGHT_JOIN %1$s l ON l.metadata$id = k.last_id
        STRAIGHT_JOIN (SELECT -1 AS sign UNION ALL SELECT 1) side
          ON side.sign = IF(side.sign < 0, f.metadata$sign, l.metadata$sign)
        WHERE NOT (f.metadata$sign < 0 AND l.metadata$sign > 0 AND %3$s)
        """
        .formatted(
            changes,
            digest(layout.key()),
            allOf(layout.columns(), column -> column.in("f") + " <=> " + column.in("l")));
  }

  /**
   * Equal images of opposite sign cancel; the earliest old or the latest new ones remain. Of those
   * that updates made, as many count as updates as can be paired.
   */
  private String byContent() {
    return """
        SELECT id, paired AND ROW_NUMBER() OVER (PARTITION BY sign, paired ORDER BY id)
          <= LEAST(SUM(paired AND sign < 0) OVER (), SUM(paired AND sign > 0) OVER ()) AS isupdate
        FROM (SELECT id, sign, paired, SUM(sign) OVER (PARTITION BY content) AS net,
                ROW_NUMBER() OVER (PARTITION BY content, sign ORDER BY -sign * id) AS place
              FROM (SELECT metadata$id AS id, metadata$sign AS sign, metadata$paired AS paired,
                      %s AS content
                    FROM %s c WHERE metadata$sign <> 0) images) counted
        WHERE place <= net * sign
        """
        .formatted(digest(layout.columns()), changes);
  }

  /** Sorting and grouping look at only the start of a long value, so they get a digest. */
  private static String digest(List<Column> columns) {
    String parts = commas(columns, column -> "IFNULL(SHA2(c." + column.sql() + ", 256), '')");
    return "CAST(UNHEX(SHA2(CONCAT_WS(',', " + parts + "), 256)) AS BINARY(32))";
  }
}
