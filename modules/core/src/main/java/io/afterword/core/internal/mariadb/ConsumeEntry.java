package io.afterword.core.internal.mariadb;

/**
 * The procedure {@code afterword_consume}, which locks a stream's head row and calls the stream's
 * own procedure, once in each transaction.
 *
 * <p>SQL cannot ask which transaction it is in. A savepoint says that it is still the same, and the
 * session's counts of commits say that it is not. Where neither speaks, an earlier savepoint was
 * released or a commit was implicit, and to go on might lose changes or repeat them. Testing a
 * stream's savepoint releases those of the streams consumed after it, so they are set again.
 */
final class ConsumeEntry {
  static final String PARAMETERS =
      "stream LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin";

  /** Clears what a call leaves in the session, besides the stream's temporary table. */
  static final String FORGET =
      "SET @afterword_ends = NULL, @afterword_consumed = NULL, @afterword_unread = NULL";

  static final String BODY =
      """
      BEGIN
        DECLARE aw_open BOOLEAN DEFAULT @@in_transaction;
        DECLARE aw_ends, aw_place BIGINT;
        DECLARE aw_name VARBINARY(30);
        DECLARE aw_text TEXT CHARACTER SET utf8mb4;
        IF NOT aw_open AND @@autocommit THEN
          SIGNAL SQLSTATE '25000' SET MESSAGE_TEXT = 'A stream is consumed inside a transaction; run BEGIN first';
        ELSEIF @@tx_isolation = 'SERIALIZABLE' THEN
          SIGNAL SQLSTATE '25000' SET MESSAGE_TEXT = 'A SERIALIZABLE consumer would block writers; use REPEATABLE READ or READ COMMITTED';
        END IF;
        SELECT MAX(name) INTO aw_name FROM afterword_streams
          WHERE name = LOWER(stream) AND checksum <> '' FOR UPDATE;
        IF aw_name IS NULL THEN
          SET aw_text = CONCAT('There is no stream ', IFNULL(LEFT(stream, 60), 'NULL'), '; create it first');
          SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = aw_text;
        END IF;
        SELECT SUM(VARIABLE_VALUE) INTO aw_ends FROM information_schema.SESSION_STATUS
          WHERE VARIABLE_NAME IN ('COM_BEGIN', 'COM_COMMIT', 'COM_ROLLBACK', 'COM_XA_START');
        IF NOT (aw_open AND aw_ends <=> @afterword_ends) THEN
          SET @afterword_ends = aw_ends, @afterword_consumed = _binary ',';
        END IF;
        SET aw_place = LOCATE(CONCAT(',', aw_name, ','), @afterword_consumed);
        IF aw_place > 0 THEN
          BEGIN
            DECLARE EXIT HANDLER FOR 1305 SET aw_place = 0;
            SET aw_text = CONCAT('RELEASE SAVEPOINT `afterword_consume_', aw_name, '`');
            EXECUTE IMMEDIATE aw_text;
          END;
          IF aw_place = 0 THEN
            BEGIN
              DECLARE EXIT HANDLER FOR 1146 SET @afterword_unread = FALSE;
              SET aw_text = CONCAT('SELECT EXISTS (SELECT 1 FROM `', aw_name, '`) INTO @afterword_unread');
              EXECUTE IMMEDIATE aw_text;
            END;
            IF @afterword_unread THEN
              SET aw_text = CONCAT('Stream ', aw_name, ' was consumed before an implicit commit or a released savepoint; COMMIT or ROLLBACK before consuming it again');
              SIGNAL SQLSTATE '25000' SET MESSAGE_TEXT = aw_text;
            END IF;
            SET @afterword_consumed = REPLACE(@afterword_consumed, CONCAT(',', aw_name, ','), ',');
          END IF;
        END IF;
        IF aw_place = 0 THEN
          SET aw_text = CONCAT('CALL `afterword_consume_', aw_name, '`()');
          EXECUTE IMMEDIATE aw_text;
          SET aw_place = LENGTH(@afterword_consumed);
          SET @afterword_consumed = CONCAT(@afterword_consumed, aw_name, ',');
        END IF;
        REPEAT
          SET aw_name = SUBSTRING_INDEX(SUBSTRING(@afterword_consumed, aw_place + 1), ',', 1);
          SET aw_text = CONCAT('SAVEPOINT `afterword_consume_', aw_name, '`');
          EXECUTE IMMEDIATE aw_text;
          SET aw_place = aw_place + LENGTH(aw_name) + 1;
        UNTIL aw_place >= LENGTH(@afterword_consumed) END REPEAT;
      END""";

  private ConsumeEntry() {}
}
