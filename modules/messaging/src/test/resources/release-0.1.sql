-- A queue and a stream with waiting work, as release 0.1 left them. Never regenerate it: add a newer one.
SET NAMES utf8mb4;
CREATE TABLE `afterword_attempt` (
  `lane` bigint(20) NOT NULL,
  `seq` bigint(20) NOT NULL,
  `failed_at` bigint(20) NOT NULL,
  `attempt` int(11) NOT NULL,
  `error` text NOT NULL,
  PRIMARY KEY (`lane`,`seq`,`failed_at`,`attempt`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `afterword_capture` (
  `trigger_id` int(11) NOT NULL,
  `declaration` mediumtext NOT NULL,
  `checksum` varchar(64) NOT NULL,
  PRIMARY KEY (`trigger_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `afterword_capture` VALUES
(380863720,'[[\"orders-all\",\"afterword_queue_orders\",\"NEW.id > 0\",\"NEW.ordering_key\",\"NEW.priority\",\"2\"],[\"INSERT\"],[\"*\"],[],[],[]]','7ef11782ed27486bf57cf7fb5740c276efd60411fc0ca65a35421851b047e71d');
CREATE TABLE `afterword_changes_s` (
  `metadata$id` bigint(20) NOT NULL AUTO_INCREMENT,
  `metadata$sign` tinyint(4) NOT NULL DEFAULT 0,
  `metadata$paired` tinyint(1) NOT NULL DEFAULT 0,
  `id` longblob DEFAULT NULL,
  `name` longblob DEFAULT NULL,
  PRIMARY KEY (`metadata$id`)
) ENGINE=InnoDB AUTO_INCREMENT=6 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `afterword_changes_s` VALUES
(1,0,0,NULL,NULL),
(2,1,0,0x31,0x61),
(3,1,0,0x32,0x62),
(4,-1,1,0x32,0x62),
(5,1,1,0x32,0x42);
CREATE TABLE `afterword_counter` (
  `trigger_id` int(11) NOT NULL,
  `name` varchar(40) NOT NULL,
  `total` bigint(20) NOT NULL,
  `changed_at` bigint(20) NOT NULL,
  PRIMARY KEY (`trigger_id`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `afterword_difference` (
  `job` bigint(20) NOT NULL,
  `seq` bigint(20) NOT NULL,
  `row_key` varchar(190) NOT NULL,
  `verdict` tinyint(4) NOT NULL,
  `summary` varchar(1000) DEFAULT NULL,
  `changes` mediumtext NOT NULL,
  PRIMARY KEY (`job`,`seq`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `afterword_gap` (
  `trigger_id` int(11) NOT NULL,
  `began_at` bigint(20) NOT NULL,
  `ended_at` bigint(20) NOT NULL,
  `reason` text NOT NULL,
  PRIMARY KEY (`trigger_id`,`began_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `afterword_gauge` (
  `trigger_id` int(11) NOT NULL,
  `node` varchar(64) NOT NULL,
  `running` int(11) NOT NULL,
  `breaker_open` tinyint(1) NOT NULL,
  `is_manual` tinyint(1) NOT NULL,
  PRIMARY KEY (`trigger_id`,`node`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `afterword_handler` (
  `node` varchar(64) NOT NULL,
  `trigger_id` int(11) NOT NULL,
  `declaration` mediumtext NOT NULL,
  PRIMARY KEY (`node`,`trigger_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `afterword_job` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `trigger_id` int(11) NOT NULL,
  `kind` tinyint(4) NOT NULL,
  `dry_run` tinyint(1) NOT NULL,
  `state` tinyint(4) NOT NULL DEFAULT 0,
  `request` mediumtext NOT NULL,
  `bounds` mediumtext NOT NULL,
  `place` mediumtext NOT NULL,
  `step` bigint(20) NOT NULL DEFAULT 0,
  `total` bigint(20) NOT NULL,
  `fed` bigint(20) NOT NULL DEFAULT 0,
  `finished` bigint(20) NOT NULL DEFAULT 0,
  `endings` mediumtext DEFAULT NULL,
  `pruned_until` bigint(20) NOT NULL,
  `note` mediumtext DEFAULT NULL,
  `created_at` bigint(20) NOT NULL,
  `ended_at` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `afterword_journal` (
  `ordering` bigint(20) NOT NULL AUTO_INCREMENT,
  `deleted` tinyint(1) NOT NULL DEFAULT 0,
  `persistence_id` varchar(64) NOT NULL,
  `sequence_number` bigint(20) NOT NULL,
  `writer` varchar(64) NOT NULL,
  `write_timestamp` bigint(20) NOT NULL,
  `adapter_manifest` varchar(64) NOT NULL,
  `event_payload` longblob NOT NULL,
  `event_ser_id` int(11) NOT NULL,
  `event_ser_manifest` varchar(64) NOT NULL,
  `meta_payload` longblob DEFAULT NULL,
  `meta_ser_id` int(11) DEFAULT NULL,
  `meta_ser_manifest` varchar(64) DEFAULT NULL,
  PRIMARY KEY (`persistence_id`,`sequence_number`),
  UNIQUE KEY `ordering` (`ordering`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `afterword_layout` (
  `id` bigint(20) NOT NULL,
  `layout` mediumtext NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `afterword_layout` VALUES
(1067310643010230588,'[[\"id\",\"body\",\"ordering_key\",\"priority\",\"sent_at\",\"due_at\",\"expires_at\"],[\"INTEGER\",\"TEXT\",\"TEXT\",\"INTEGER\",\"INTEGER\",\"INTEGER\",\"INTEGER\"],[\"1\"]]');
CREATE TABLE `afterword_lease` (
  `id` tinyint(4) NOT NULL,
  `node` varchar(64) NOT NULL,
  `taken_at` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `afterword_lease` VALUES
(1,'',0);
CREATE TABLE `afterword_mailbox` (
  `lane` bigint(20) NOT NULL,
  `epoch` bigint(20) NOT NULL DEFAULT 0,
  `node` varchar(64) DEFAULT NULL,
  PRIMARY KEY (`lane`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `afterword_mailbox` VALUES
(97501112320,0,NULL),
(97501112321,0,NULL);
CREATE TABLE `afterword_member` (
  `node` varchar(64) NOT NULL,
  `incarnation` bigint(20) NOT NULL,
  `address` varchar(300) NOT NULL,
  `joined` tinyint(1) NOT NULL,
  PRIMARY KEY (`node`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `afterword_messaging` (
  `version` int(11) NOT NULL,
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `afterword_messaging` VALUES
(1);
CREATE TABLE `afterword_migration` (
  `version` int(11) NOT NULL,
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `afterword_migration` VALUES
(1),
(2),
(3);
CREATE TABLE `afterword_node` (
  `id` varchar(64) NOT NULL,
  `crew` varchar(64) NOT NULL,
  `seen_at` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `afterword_outbox` (
  `lane` bigint(20) NOT NULL,
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `captured_at` bigint(20) NOT NULL DEFAULT 0,
  `operation` tinyint(4) NOT NULL DEFAULT 0,
  `origin` tinyint(4) NOT NULL DEFAULT 0,
  `remark` tinyint(4) NOT NULL DEFAULT 0,
  `layout` bigint(20) NOT NULL DEFAULT 0,
  `key_hash` bigint(20) NOT NULL DEFAULT 0,
  `line` bigint(20) NOT NULL DEFAULT 0,
  `follows` bigint(20) NOT NULL DEFAULT 0,
  `position` bigint(20) NOT NULL DEFAULT 0,
  `priority` int(11) NOT NULL DEFAULT 0,
  `depth` int(11) NOT NULL DEFAULT 0,
  `job` bigint(20) NOT NULL DEFAULT 0,
  `size` bigint(20) NOT NULL DEFAULT 0,
  `old_image` mediumblob DEFAULT NULL,
  `new_image` mediumblob DEFAULT NULL,
  PRIMARY KEY (`lane`,`id`),
  KEY `afterword_outbox_id` (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `afterword_outbox` VALUES
(0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,NULL,NULL),
(97501112321,2,1799037467006091,0,0,0,1067310643010230588,248929296415745,248929296415745,0,0,0,0,0,6,NULL,0x5B312C20226265666F7265222C206E756C6C2C20302C20313739393033373436373030363035322C206E756C6C2C206E756C6C5D);
CREATE TABLE `afterword_progress` (
  `lane` bigint(20) NOT NULL,
  `first_open_event` bigint(20) NOT NULL,
  `first_open_seq` bigint(20) NOT NULL,
  PRIMARY KEY (`lane`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
CREATE TABLE `afterword_pruned` (
  `lane` bigint(20) NOT NULL,
  `captured_at` bigint(20) NOT NULL,
  PRIMARY KEY (`lane`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
CREATE TABLE `afterword_queue_orders` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `body` longtext NOT NULL,
  `ordering_key` varchar(190) DEFAULT NULL,
  `priority` int(11) NOT NULL DEFAULT 0,
  `sent_at` bigint(20) NOT NULL,
  `due_at` bigint(20) DEFAULT NULL,
  `expires_at` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `afterword_queue_orders` VALUES
(-1,'',NULL,0,0,NULL,NULL),
(1,'before',NULL,0,1799037467006052,NULL,NULL);
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
/*!50003 CREATE*/ /*!50003 TRIGGER `afterword_orders-all_insert` AFTER INSERT ON `afterword_queue_orders` FOR EACH ROW
BEGIN
  DECLARE aw_match, aw_key, aw_line, aw_priority, aw_size BIGINT;
  DECLARE aw_new LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;
  BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_match = NULL;
    SET aw_match = IF((NEW.`id` > 0), 1, 0); END;
  IF NOT (aw_match <=> 0) THEN
    BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_key = 0;
      SET aw_key = IFNULL(CAST(CONV(LEFT(MD5(CONCAT('380863720,', NEW.`id` + 0)), 15), 16, 10) AS SIGNED), 0); END;
    IF NOT (@afterword_trigger <=> 380863720 AND (@afterword_row IS NULL OR @afterword_row = aw_key)) THEN
      BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_line = aw_key;
        SET aw_line = IFNULL(CAST(CONV(LEFT(MD5(CONCAT('380863720,', HEX(WEIGHT_STRING(NEW.`ordering_key`)))), 15), 16, 10) AS SIGNED), aw_key); END;
      BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_priority = 0;
        SET aw_priority = IFNULL(LEAST(1000000000, GREATEST(-1000000000, ROUND((NEW.`priority`)))), 0); END;
      BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_size = 0;
        SET aw_size = IFNULL(OCTET_LENGTH(NEW.`body`), 0) + IFNULL(OCTET_LENGTH(NEW.`ordering_key`), 0); END;
      BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_new = NULL;
        SET aw_new = IF(aw_size <= 262144, JSON_ARRAY(NEW.`id` + 0, CAST(NEW.`body` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin, CAST(NEW.`ordering_key` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin, NEW.`priority` + 0, NEW.`sent_at` + 0, NEW.`due_at` + 0, NEW.`expires_at` + 0), NULL); END;
      IF IFNULL(OCTET_LENGTH(aw_new) > 262144, TRUE) THEN
        BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_new = NULL;
          SET aw_new = JSON_ARRAY(NEW.`id` + 0); END;
      END IF;
      INSERT INTO afterword_outbox (lane, key_hash, line, depth, priority, new_image, size, layout, remark, captured_at)
        VALUES (97501112320 + aw_line MOD 2, aw_key, aw_line, IFNULL(@afterword_depth, 0), aw_priority, aw_new, aw_size, 1067310643010230588, IF(aw_match IS NULL, 1, 0), @@timestamp * 1000000);
    END IF;
  END IF;
END 
*/;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
CREATE TABLE `afterword_queues` (
  `name` varchar(30) NOT NULL,
  `format` varchar(20) NOT NULL,
  `stopped` tinyint(1) NOT NULL DEFAULT 0,
  `subscribed` tinyint(1) NOT NULL DEFAULT 0,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `afterword_queues` VALUES
('orders','text',0,1);
CREATE TABLE `afterword_run` (
  `lane` bigint(20) NOT NULL,
  `seq` bigint(20) NOT NULL,
  `row_key` varchar(190) NOT NULL,
  `outbox_id` bigint(20) NOT NULL,
  `captured_at` bigint(20) NOT NULL,
  `ended_at` bigint(20) NOT NULL,
  `event` bigint(20) NOT NULL,
  `operation` tinyint(4) NOT NULL,
  `origin` tinyint(4) NOT NULL,
  `job` bigint(20) NOT NULL,
  `status` tinyint(4) NOT NULL,
  `attempts` int(11) NOT NULL,
  `summary` varchar(1000) DEFAULT NULL,
  `written` text DEFAULT NULL,
  PRIMARY KEY (`lane`,`seq`),
  KEY `afterword_run_key` (`row_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `afterword_share` (
  `node` varchar(64) NOT NULL,
  `name` varchar(64) NOT NULL,
  `held` bigint(20) NOT NULL,
  `wanted` bigint(20) NOT NULL,
  `ticket` bigint(20) NOT NULL,
  `wanted_until` bigint(20) NOT NULL,
  `held_until` bigint(20) NOT NULL,
  PRIMARY KEY (`node`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `afterword_snapshot` (
  `persistence_id` varchar(64) NOT NULL,
  `sequence_number` bigint(20) NOT NULL,
  `created` bigint(20) NOT NULL,
  `snapshot_ser_id` int(11) NOT NULL,
  `snapshot_ser_manifest` varchar(64) NOT NULL,
  `snapshot_payload` longblob NOT NULL,
  `meta_ser_id` int(11) DEFAULT NULL,
  `meta_ser_manifest` varchar(64) DEFAULT NULL,
  `meta_payload` longblob DEFAULT NULL,
  PRIMARY KEY (`persistence_id`,`sequence_number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
/*!50001 CREATE VIEW `afterword_stream_s` AS SELECT
 NULL AS `id`,
 NULL AS `name`,
 NULL AS `metadata$action`,
 NULL AS `metadata$isupdate` */;
CREATE TABLE `afterword_streams` (
  `name` varchar(30) NOT NULL,
  `source` varchar(64) NOT NULL,
  `append_only` tinyint(1) NOT NULL,
  `captured` text NOT NULL,
  `checksum` varchar(64) NOT NULL,
  `gap` text DEFAULT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `afterword_streams` VALUES
('s','t',0,'[\"INTEGER id\",\"TEXT name\"]','df9caad792c510719b805acb0f3b6f54ed3c8a2176ab11569bc0caf0da4dabf8',NULL);
CREATE TABLE `afterword_trigger` (
  `id` int(11) NOT NULL,
  `name` varchar(40) NOT NULL,
  `crew` varchar(64) DEFAULT NULL,
  `paused` tinyint(1) NOT NULL DEFAULT 0,
  `capturing` tinyint(1) NOT NULL DEFAULT 1,
  `revision` bigint(20) NOT NULL DEFAULT 0,
  `generation` bigint(20) NOT NULL DEFAULT 0,
  `verified_at` bigint(20) NOT NULL DEFAULT 0,
  `drift` text DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO `afterword_trigger` VALUES
(380863720,'orders-all',NULL,0,1,0,0,1799037466888967,NULL);
CREATE TABLE `afterword_waiting` (
  `lane` bigint(20) NOT NULL,
  `seq` bigint(20) NOT NULL,
  `line` bigint(20) NOT NULL,
  `state` tinyint(4) NOT NULL,
  `due_at` bigint(20) NOT NULL,
  `precedence` int(11) NOT NULL,
  `live` tinyint(1) NOT NULL,
  `weight` int(11) NOT NULL,
  `row_key` varchar(190) NOT NULL,
  `outbox_id` bigint(20) NOT NULL,
  `captured_at` bigint(20) NOT NULL,
  `event` bigint(20) NOT NULL,
  `arrived_at` bigint(20) NOT NULL,
  `burst_at` bigint(20) NOT NULL,
  `attempts` int(11) NOT NULL,
  `deferrals` int(11) NOT NULL,
  `revived` tinyint(1) NOT NULL DEFAULT 0,
  `reason` text DEFAULT NULL,
  `result` longtext DEFAULT NULL,
  `captured` mediumblob NOT NULL,
  PRIMARY KEY (`lane`,`seq`),
  KEY `afterword_waiting_line` (`lane`,`line`,`seq`),
  KEY `afterword_waiting_due` (`lane`,`state`,`due_at`),
  KEY `afterword_waiting_precedence` (`lane`,`state`,`precedence`,`due_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
CREATE TABLE `t` (
  `id` int(11) NOT NULL,
  `name` varchar(9) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `t` VALUES
(1,'a'),
(2,'B');
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
/*!50003 CREATE*/ /*!50003 TRIGGER `afterword_stream_s_ai` AFTER INSERT ON `t` FOR EACH ROW
BEGIN
  DECLARE aw_suspect, aw_skipped BOOLEAN;
  DECLARE aw_new0, aw_new1 LONGBLOB;
  BEGIN
    DECLARE CONTINUE HANDLER FOR SQLEXCEPTION, SQLWARNING BEGIN END;
    SET aw_new0 = NEW.`id` + 0;
    SET aw_new1 = CAST(NEW.`name` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin;
  END;
  IF aw_skipped IS NOT TRUE THEN
    INSERT INTO `afterword_changes_s` (metadata$sign, metadata$paired, `id`, `name`) VALUES (1, false, aw_new0, aw_new1);
  END IF;
END 
*/;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
/*!50003 CREATE*/ /*!50003 TRIGGER `afterword_stream_s_au` AFTER UPDATE ON `t` FOR EACH ROW
BEGIN
  DECLARE aw_suspect, aw_skipped BOOLEAN;
  DECLARE aw_old0, aw_old1, aw_new0, aw_new1 LONGBLOB;
  BEGIN
    DECLARE CONTINUE HANDLER FOR SQLEXCEPTION, SQLWARNING BEGIN END;
    SET aw_suspect = NOT (OLD.`id` + 0 <=> NEW.`id` + 0);
    IF aw_suspect THEN SET aw_skipped = NOT EXISTS (SELECT 1 FROM `t` t WHERE t.`id` <=> NEW.`id` AND NOT (NOT (t.`id` + 0 <=> NEW.`id` + 0))) OR (NOT (OLD.`id` + 0 <=> NEW.`id` + 0) AND EXISTS (SELECT 1 FROM `t` t WHERE t.`id` <=> OLD.`id` AND NOT (NOT (t.`id` + 0 <=> OLD.`id` + 0)))); END IF;
    SET aw_old0 = OLD.`id` + 0;
    SET aw_old1 = CAST(OLD.`name` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin;
    SET aw_new0 = NEW.`id` + 0;
    SET aw_new1 = CAST(NEW.`name` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin;
  END;
  IF aw_skipped IS NOT TRUE THEN
    INSERT INTO `afterword_changes_s` (metadata$sign, metadata$paired, `id`, `name`) VALUES (-1, true, aw_old0, aw_old1), (1, true, aw_new0, aw_new1);
  END IF;
END 
*/;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
/*!50003 CREATE*/ /*!50003 TRIGGER `afterword_stream_s_ad` AFTER DELETE ON `t` FOR EACH ROW
BEGIN
  DECLARE aw_suspect, aw_skipped BOOLEAN;
  DECLARE aw_old0, aw_old1 LONGBLOB;
  BEGIN
    DECLARE CONTINUE HANDLER FOR SQLEXCEPTION, SQLWARNING BEGIN END;
    SET aw_old0 = OLD.`id` + 0;
    SET aw_old1 = CAST(OLD.`name` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin;
  END;
  IF aw_skipped IS NOT TRUE THEN
    INSERT INTO `afterword_changes_s` (metadata$sign, metadata$paired, `id`, `name`) VALUES (-1, false, aw_old0, aw_old1);
  END IF;
END 
*/;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
CREATE PROCEDURE `afterword_consume`(stream LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin)
    MODIFIES SQL DATA
    COMMENT 'e7609e9ac09a667f5b1fa8235944ceeb5e3cf57cce493b5610b82e097b87c582'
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
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
CREATE PROCEDURE `afterword_consume_s`()
    MODIFIES SQL DATA
    COMMENT '4425b06b33545f57e239b4ac07b4ae992ab9a18d9dbb6951849a2b4e59406cb4'
BEGIN
  DECLARE aw_ids TEXT CHARACTER SET ascii DEFAULT '';
  DECLARE aw_id, aw_count BIGINT;
  DECLARE aw_done BOOLEAN DEFAULT FALSE;
  DECLARE aw_committed CURSOR FOR SELECT metadata$id FROM `afterword_changes_s` WHERE metadata$id <> 1;
  DROP TEMPORARY TABLE IF EXISTS `s`, afterword_taken;
  SELECT SUM(CONCAT(DATA_TYPE, ' ', COLUMN_NAME) IN ('int id', 'varchar name')) - SUM((COLUMN_KEY = 'PRI') <> (FALSE OR COLUMN_NAME = 'id'))
    INTO aw_count FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = 't';
  IF NOT aw_count <=> 2 THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'The table of stream s was altered; create the stream again, which keeps its changes';
  END IF;
  CREATE TEMPORARY TABLE afterword_taken LIKE `afterword_changes_s`;
  OPEN aw_committed;
  REPEAT
    BEGIN
      DECLARE EXIT HANDLER FOR NOT FOUND SET aw_done = TRUE;
      REPEAT
        FETCH aw_committed INTO aw_id;
        SET aw_ids = CONCAT(aw_ids, ',', aw_id);
      UNTIL LENGTH(aw_ids) > 4000 END REPEAT;
    END;
    INSERT INTO afterword_taken SELECT c.*
      FROM JSON_TABLE(CONCAT('[', SUBSTRING(aw_ids, 2), ']'), '$[*]' COLUMNS (id BIGINT PATH '$')) x
      STRAIGHT_JOIN `afterword_changes_s` c FORCE INDEX (PRIMARY) ON c.metadata$id = x.id FOR UPDATE;
    SET aw_ids = '';
  UNTIL aw_done END REPEAT;
  CLOSE aw_committed;
  CREATE TEMPORARY TABLE `s` ENGINE=InnoDB
    SELECT t.`id`, t.`name`, CAST('' AS CHAR(6) CHARACTER SET ascii) AS metadata$action, FALSE AS metadata$isupdate
    FROM (SELECT 1) x LEFT JOIN `t` t ON FALSE LIMIT 0;
  SET STATEMENT time_zone = '+00:00', check_constraint_checks = 0 FOR
    INSERT IGNORE INTO `s` (`id`, `name`, metadata$action, metadata$isupdate)
    SELECT CONVERT(c.`id` USING utf8mb4) AS `id`, CONVERT(c.`name` USING utf8mb4) AS `name`,
  IF(c.metadata$sign < 0, 'DELETE', 'INSERT') AS metadata$action,
  n.isupdate AS metadata$isupdate
FROM (SELECT IF(side.sign < 0, k.first_id, k.last_id) AS id,
  f.metadata$sign < 0 AND l.metadata$sign > 0 AS isupdate
FROM (SELECT MIN(metadata$id) AS first_id, MAX(metadata$id) AS last_id
      FROM afterword_taken c WHERE metadata$sign <> 0 GROUP BY CAST(UNHEX(SHA2(CONCAT_WS(',', IFNULL(SHA2(c.`id`, 256), '')), 256)) AS BINARY(32))) k
STRAIGHT_JOIN afterword_taken f ON f.metadata$id = k.first_id
STRAIGHT_JOIN afterword_taken l ON l.metadata$id = k.last_id
STRAIGHT_JOIN (SELECT -1 AS sign UNION ALL SELECT 1) side
  ON side.sign = IF(side.sign < 0, f.metadata$sign, l.metadata$sign)
WHERE NOT (f.metadata$sign < 0 AND l.metadata$sign > 0 AND f.`id` <=> l.`id` AND f.`name` <=> l.`name`)
) n STRAIGHT_JOIN afterword_taken c ON c.metadata$id = n.id
 ORDER BY c.metadata$sign, c.metadata$id;
  SET STATEMENT sql_safe_updates = 0 FOR DELETE c FROM afterword_taken x
    STRAIGHT_JOIN `afterword_changes_s` c FORCE INDEX (PRIMARY) ON c.metadata$id = x.metadata$id;
  DROP TEMPORARY TABLE afterword_taken;
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
CREATE PROCEDURE `afterword_send`(queue LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin, body LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin)
    MODIFIES SQL DATA
    COMMENT '07ad4790012831365f0f4c254508b1b91bd7eb98208823ae2453da72875b9072'
CALL afterword_send_with(queue, body, NULL, NULL, NULL, NULL)
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
CREATE PROCEDURE `afterword_send_with`(queue LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin, body LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin, ordering_key LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin, delay_seconds DECIMAL(16,6), expiry_seconds DECIMAL(16,6), priority INT)
    MODIFIES SQL DATA
    COMMENT 'f4731b8d963a157f497c5d20c1bb190d787a4241285fe43a5bcb0343cf3e3c6e'
BEGIN
  DECLARE aw_now BIGINT DEFAULT CAST(@@timestamp * 1000000 AS SIGNED);
  DECLARE aw_last_id BIGINT UNSIGNED DEFAULT LAST_INSERT_ID();
  DECLARE aw_error LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT CONCAT('There is no queue ', IFNULL(LEFT(queue, 60), 'NULL'), '; create it first');
  IF body IS NULL THEN
    SIGNAL SQLSTATE '22004' SET MESSAGE_TEXT = 'Expected a message, found NULL';
  ELSEIF CHAR_LENGTH(ordering_key) > 190 THEN
    SIGNAL SQLSTATE '22001' SET MESSAGE_TEXT = 'An ordering key has at most 190 characters; use a digest of it';
  ELSEIF delay_seconds < 0 OR expiry_seconds <= IFNULL(delay_seconds, 0) THEN
    SIGNAL SQLSTATE '22023' SET MESSAGE_TEXT = 'Expected a delay of zero or more and an expiry above it';
  ELSEIF LOWER(queue) = 'orders' THEN
    INSERT INTO `afterword_queue_orders` (body, ordering_key, priority, sent_at, due_at, expires_at) VALUES (body, ordering_key, IFNULL(priority, 0), aw_now, aw_now + NULLIF(delay_seconds, 0) * 1000000, aw_now + expiry_seconds * 1000000);
  ELSE
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = aw_error;
  END IF;
  DO LAST_INSERT_ID(aw_last_id);
END
;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50001 DROP VIEW IF EXISTS `afterword_stream_s`*/;
/*!50001 CREATE ALGORITHM=TEMPTABLE */
/*!50013 SQL SECURITY DEFINER */
/*!50001 VIEW `afterword_stream_s` AS select cast(convert(`c`.`id` using utf8mb4) as signed) AS `id`,convert(convert(`c`.`name` using utf8mb4) using utf8mb4) collate utf8mb4_general_ci AS `name`,if(`c`.`metadata$sign` < 0,'DELETE','INSERT') AS `metadata$action`,`n`.`isupdate` AS `metadata$isupdate` from ((select if(`side`.`sign` < 0,`k`.`first_id`,`k`.`last_id`) AS `id`,`f`.`metadata$sign` < 0 and `l`.`metadata$sign` > 0 AS `isupdate` from ((((select min(`c`.`metadata$id`) AS `first_id`,max(`c`.`metadata$id`) AS `last_id` from `afterword_changes_s` `c` where `c`.`metadata$sign` <> 0 group by cast(unhex(sha2(concat_ws(',',ifnull(sha2(`c`.`id`,256),'')),256)) as char(32) charset binary)) `k` straight_join `afterword_changes_s` `f` on(`f`.`metadata$id` = `k`.`first_id`)) straight_join `afterword_changes_s` `l` on(`l`.`metadata$id` = `k`.`last_id`)) straight_join (select -1 AS `sign` union all select 1 AS `1`) `side` on(`side`.`sign` = if(`side`.`sign` < 0,`f`.`metadata$sign`,`l`.`metadata$sign`))) where `f`.`metadata$sign` >= 0 or `l`.`metadata$sign` <= 0 or !(`f`.`id` <=> `l`.`id`) or !(`f`.`name` <=> `l`.`name`)) `n` straight_join `afterword_changes_s` `c` on(`c`.`metadata$id` = `n`.`id`)) */;
