package io.afterword.core.internal.mariadb;

import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.dialect.StreamLayout;
import io.afterword.core.internal.schema.Column;

/**
 * Writes the procedure that consumes one stream.
 *
 * <p>A statement that copies or deletes a range of changes would wait for open writers and block
 * new ones. So a cursor, which takes no locks, finds the committed changes, and they are copied and
 * deleted by id. The head row's lock keeps other consumers out. The delete is one statement and
 * comes last, so an interrupted call consumes nothing. From MariaDB 11.6.2 on, locking a change
 * that another consumer took after our snapshot would by default roll the transaction back.
 */
record ConsumeProcedure(StreamLayout layout) {
  private static final String TEMPLATE =
      """
      BEGIN
        DECLARE aw_ids TEXT CHARACTER SET ascii DEFAULT '';
        DECLARE aw_id, aw_count BIGINT;
        DECLARE aw_done BOOLEAN DEFAULT FALSE;
        DECLARE aw_committed CURSOR FOR SELECT metadata$id FROM %1$s WHERE metadata$id <> %3$s;
        DROP TEMPORARY TABLE IF EXISTS %2$s, afterword_taken;
        SELECT SUM(CONCAT(DATA_TYPE, ' ', COLUMN_NAME) IN (%6$s)) - SUM((COLUMN_KEY = 'PRI') <> (%4$s))
          INTO aw_count FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = %5$s;
        IF NOT aw_count <=> %7$s THEN
          SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'The table of stream %8$s was altered; create the stream again, which keeps its changes';
        END IF;
        CREATE TEMPORARY TABLE afterword_taken LIKE %1$s;
        OPEN aw_committed;
        REPEAT
          BEGIN
            DECLARE EXIT HANDLER FOR NOT FOUND SET aw_done = TRUE;
            REPEAT
              FETCH aw_committed INTO aw_id;
              SET aw_ids = CONCAT(aw_ids, ',', aw_id);
            UNTIL LENGTH(aw_ids) > 4000 END REPEAT;
          END;
          /*M!110602 SET STATEMENT innodb_snapshot_isolation = OFF FOR */
          INSERT INTO afterword_taken SELECT c.*
            FROM JSON_TABLE(CONCAT('[', SUBSTRING(aw_ids, 2), ']'), '$[*]' COLUMNS (id BIGINT PATH '$')) x
            STRAIGHT_JOIN %1$s c FORCE INDEX (PRIMARY) ON c.metadata$id = x.id FOR UPDATE;
          SET aw_ids = '';
        UNTIL aw_done END REPEAT;
        CLOSE aw_committed;
        CREATE TEMPORARY TABLE %2$s ENGINE=InnoDB
          SELECT %9$s, CAST('' AS CHAR(6) CHARACTER SET ascii) AS metadata$action, FALSE AS metadata$isupdate
          FROM (SELECT 1) x LEFT JOIN %10$s t ON FALSE LIMIT 0;
        SET STATEMENT time_zone = '+00:00', check_constraint_checks = 0 FOR
          INSERT IGNORE INTO %2$s (%11$s, metadata$action, metadata$isupdate)
          %12$s ORDER BY c.metadata$sign, c.metadata$id;
        SET STATEMENT sql_safe_updates = 0 FOR DELETE c FROM afterword_taken x
          STRAIGHT_JOIN %1$s c FORCE INDEX (PRIMARY) ON c.metadata$id = x.metadata$id;
        DROP TEMPORARY TABLE afterword_taken;
      END""";

  String body() {
    return TEMPLATE.formatted(
        StreamValues.table(layout.name()),
        MariaDbDialect.quote(layout.name()),
        StreamValues.SENTINEL,
        layout.key().stream()
            .map(column -> " OR COLUMN_NAME = " + MariaDbDialect.textLiteral(column.name()))
            .collect(joining("", "FALSE", "")),
        MariaDbDialect.textLiteral(layout.table().name()),
        layout.list(column -> MariaDbDialect.textLiteral(dataType(column) + " " + column.name())),
        layout.columns().size(),
        layout.name(),
        layout.list(column -> "t." + column.sql()),
        layout.table().sql(),
        layout.list(Column::sql),
        new NetChange(layout, "afterword_taken").select(StreamValues::decode));
  }

  private static String dataType(Column column) {
    return column.type().replaceFirst("(?s)[ (].*", "");
  }
}
