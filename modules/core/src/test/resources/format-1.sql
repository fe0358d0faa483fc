-- A database of format version 1, as a crash left it. Never regenerate it: add a newer one.
SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION';

CREATE TABLE `afterword_attempt` (
  `lane` bigint(20) NOT NULL,
  `seq` bigint(20) NOT NULL,
  `failed_at` bigint(20) NOT NULL,
  `attempt` int(11) NOT NULL,
  `error` text NOT NULL,
  PRIMARY KEY (`lane`,`seq`,`failed_at`,`attempt`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO afterword_attempt VALUES (497172448000, 2, 1798885403050630, 1, 'no such street');
INSERT INTO afterword_attempt VALUES (497172448000, 3, 1798885403050630, 1, 'java.io.IOException: try again');
INSERT INTO afterword_attempt VALUES (497172448000, 4, 1798885403050630, 1, 'The result cannot be stored: (conn=6) Out of range value for column \'total\' at row 1');

CREATE TABLE `afterword_capture` (
  `trigger_id` int(11) NOT NULL,
  `declaration` mediumtext NOT NULL,
  `checksum` varchar(64) NOT NULL,
  PRIMARY KEY (`trigger_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO afterword_capture VALUES (1942079875, '[["sum","sums","","","","1"],["INSERT","UPDATE"],[],["a","b"],["total","note"],["REPEATABLE"]]', '854b20d1f0ade4a4897ec10c158439cb96a9d158a1d36678b9a965ade2d138e7');

CREATE TABLE `afterword_counter` (
  `trigger_id` int(11) NOT NULL,
  `name` varchar(40) NOT NULL,
  `total` bigint(20) NOT NULL,
  `changed_at` bigint(20) NOT NULL,
  PRIMARY KEY (`trigger_id`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO afterword_counter VALUES (1942079875, 'DEAD', 2, 1798885412348808);
INSERT INTO afterword_counter VALUES (1942079875, 'DONE', 1, 1798885412354270);
INSERT INTO afterword_counter VALUES (1942079875, 'FAILED_ATTEMPTS', 3, 1798885412359871);
INSERT INTO afterword_counter VALUES (1942079875, 'LATENCY_BUCKET_11', 3, 1798885412361590);
INSERT INTO afterword_counter VALUES (1942079875, 'LATENCY_MICROS', 4890274, 1798885412370498);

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
INSERT INTO afterword_gauge VALUES (1942079875, 'node', 1, 0, 0);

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
) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO afterword_journal VALUES (1, 0, 'mailbox|497172448000', 1, '47831dd9-ae5e-4c2c-8fac-e004c7b38807', 1798885411801, 'mailbox', 0x01410000000000000001FFFFFFFFFF7ABB51000000000000000200066413A5E1FC2B00000004C9E0A4B54832F40767A3F15A35AA730767A3F15A35AA7300000000000000000000000000000000000000000000000000000000000000000000000000000000FFFFFFFF000000095B312C20312C20315D000000000000000300066413A5E1FC2B00000004C9E0A4B54832F4019B01D59DE0416A019B01D59DE0416A00000000000000000000000000000000000000000000000000000000000000000000000000000000FFFFFFFF000000095B322C20322C20315D000000000000000400066413A5E1FC2B00000004C9E0A4B54832F4093D03491B2F5C57093D03491B2F5C5700000000000000000000000000000000000000000000000000000000000000000000000000000000FFFFFFFF000000095B332C20332C20315D000000000000000500066413A5E1FC2B00000004C9E0A4B54832F404193FCF03CA28EC04193FCF03CA28EC00000000000000000000000000000000000000000000000000000000000000000000000000000000FFFFFFFF000000095B342C20342C20315D000000000000000600066413A5E2350901000004C9E0A4B54832F4093D03491B2F5C57093D03491B2F5C5700000000000000000000000000000000000000000000000000000000000000000000000000000000000000095B332C20332C20315D0000000A5B332C2033302C20315D, 1095128151, 'event', NULL, NULL, NULL);
INSERT INTO afterword_journal VALUES (2, 0, 'mailbox|497172448000', 2, '47831dd9-ae5e-4c2c-8fac-e004c7b38807', 1798885412210, 'mailbox', 0x01530000000000000001, 1095128151, 'event', NULL, NULL, NULL);
INSERT INTO afterword_journal VALUES (3, 0, 'mailbox|497172448000', 3, '47831dd9-ae5e-4c2c-8fac-e004c7b38807', 1798885412210, 'mailbox', 0x01410000000000000006FFFFFFFFFF747281000000000000000700066413A5FBFD2000000004C9E0A4B54832F403DC6BB4493C91D903DC6BB4493C91D900000000000000000000000000000000000000000000000000000000000000000000000000000000FFFFFFFF000000095B352C20352C20315D, 1095128151, 'event', NULL, NULL, NULL);
INSERT INTO afterword_journal VALUES (5, 0, 'mailbox|497172448000', 4, '47831dd9-ae5e-4c2c-8fac-e004c7b38807', 1798885414004, 'mailbox', 0x0153, 1095128151, 'event', NULL, NULL, NULL);
INSERT INTO afterword_journal VALUES (6, 0, 'mailbox|497172448000', 5, '47831dd9-ae5e-4c2c-8fac-e004c7b38807', 1798885414093, 'mailbox', 0x01410000000000000007FFFFFFFFFF578F7B000000000000000800066413A618FABB00000004C9E0A4B54832F40E537D362FFBDDBF0E537D362FFBDDBF00000000000000000000000000000000000000000000000000000000000000000000000000000000FFFFFFFF000000095B362C20362C20315D, 1095128151, 'event', NULL, NULL, NULL);

CREATE TABLE `afterword_layout` (
  `id` bigint(20) NOT NULL,
  `layout` mediumtext NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO afterword_layout VALUES (345053844491219700, '[["id","a","b"],["INTEGER","INTEGER","INTEGER"],["1"]]');

CREATE TABLE `afterword_lease` (
  `id` tinyint(4) NOT NULL,
  `node` varchar(64) NOT NULL,
  `taken_at` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO afterword_lease VALUES (1, 'node', 0);

CREATE TABLE `afterword_mailbox` (
  `lane` bigint(20) NOT NULL,
  `epoch` bigint(20) NOT NULL DEFAULT 0,
  `node` varchar(64) DEFAULT NULL,
  PRIMARY KEY (`lane`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO afterword_mailbox VALUES (497172448000, 1, 'node');

CREATE TABLE `afterword_member` (
  `node` varchar(64) NOT NULL,
  `incarnation` bigint(20) NOT NULL,
  `address` varchar(300) NOT NULL,
  `joined` tinyint(1) NOT NULL,
  PRIMARY KEY (`node`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE `afterword_migration` (
  `version` int(11) NOT NULL,
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO afterword_migration VALUES (1);
INSERT INTO afterword_migration VALUES (2);
INSERT INTO afterword_migration VALUES (3);

CREATE TABLE `afterword_node` (
  `id` varchar(64) NOT NULL,
  `crew` varchar(64) NOT NULL,
  `seen_at` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
INSERT INTO afterword_node VALUES ('node', 'node', 1798885413839957);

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
) ENGINE=InnoDB AUTO_INCREMENT=12 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO afterword_outbox VALUES (-7355031021992500, 11, 1798885414318690, 0, 0, 0, 0, 0, 1942079875, 0, 0, 0, 0, 0, 0, NULL, NULL);
INSERT INTO afterword_outbox VALUES (0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL);
INSERT INTO afterword_outbox VALUES (497172448000, 9, 1798885414315622, 0, 0, 0, 345053844491219700, 623445156415720978, 623445156415720978, 0, 0, 0, 0, 0, 0, NULL, 0x5B372C20372C20315D);
INSERT INTO afterword_outbox VALUES (497172448000, 10, 1798885414315622, 0, 0, 0, 345053844491219700, 7355031021992500, 7355031021992500, 0, 0, 0, 0, 0, 0, NULL, 0x5B382C20382C20315D);

CREATE TABLE `afterword_progress` (
  `lane` bigint(20) NOT NULL,
  `first_open_event` bigint(20) NOT NULL,
  `first_open_seq` bigint(20) NOT NULL,
  PRIMARY KEY (`lane`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO afterword_progress VALUES (497172448000, 3, 6);

CREATE TABLE `afterword_pruned` (
  `lane` bigint(20) NOT NULL,
  `captured_at` bigint(20) NOT NULL,
  PRIMARY KEY (`lane`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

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
INSERT INTO afterword_run VALUES (497172448000, 1, '1', 2, 1798885410470955, 1798885403050630, 1, 0, 0, 0, 0, 1, NULL, '["total","2"]');
INSERT INTO afterword_run VALUES (497172448000, 2, '2', 3, 1798885410470955, 1798885403050630, 1, 0, 0, 0, 2, 1, 'no such street', NULL);
INSERT INTO afterword_run VALUES (497172448000, 4, '4', 5, 1798885410470955, 1798885403050630, 1, 0, 0, 0, 2, 1, 'The result cannot be stored: (conn=6) Out of range value for column \'total\' at row 1', NULL);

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
INSERT INTO afterword_snapshot VALUES ('mailbox|497172448000', 4, 1798885414010, 1095128151, 'state', 0x010000000000000004000000000000000700000000000000030000000000000006, NULL, NULL, NULL);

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
INSERT INTO afterword_trigger VALUES (1942079875, 'sum', 'node', 0, 1, 0, 0, 1798885410644552, NULL);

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
INSERT INTO afterword_waiting VALUES (497172448000, 2, 115688232416461162, 2, 1798885401737084, 0, 1, 137, '2', 3, 1798885410470955, 1, 1798885401737084, 1798885401737084, 1, 0, 0, 'no such street', NULL, 0x01000000000000000300066413A5E1FC2B00000004C9E0A4B54832F4019B01D59DE0416A019B01D59DE0416A00000000000000000000000000000000000000000000000000000000000000000000000000000000FFFFFFFF000000095B322C20322C20315D);
INSERT INTO afterword_waiting VALUES (497172448000, 3, 665691932444286039, 1, 1798885404978861, 0, 1, 137, '3', 4, 1798885410470955, 1, 1798885401737084, 1798885401737084, 1, 0, 0, 'java.io.IOException: try again', NULL, 0x01000000000000000400066413A5E1FC2B00000004C9E0A4B54832F4093D03491B2F5C57093D03491B2F5C5700000000000000000000000000000000000000000000000000000000000000000000000000000000FFFFFFFF000000095B332C20332C20315D);
INSERT INTO afterword_waiting VALUES (497172448000, 4, 295337408923838700, 2, 1798885401737084, 0, 1, 137, '4', 5, 1798885410470955, 1, 1798885401737084, 1798885401737084, 1, 0, 0, 'The result cannot be stored: (conn=6) Out of range value for column \'total\' at row 1', '[["total"],["3000000000"],["4","1"],[null]]', 0x01000000000000000500066413A5E1FC2B00000004C9E0A4B54832F404193FCF03CA28EC04193FCF03CA28EC00000000000000000000000000000000000000000000000000000000000000000000000000000000FFFFFFFF000000095B342C20342C20315D);
INSERT INTO afterword_waiting VALUES (497172448000, 5, 665691932444286039, 0, 1798885401751642, 0, 1, 147, '3', 6, 1798885410485513, 1, 1798885401751642, 1798885401751642, 0, 0, 0, NULL, NULL, 0x01000000000000000600066413A5E2350901000004C9E0A4B54832F4093D03491B2F5C57093D03491B2F5C5700000000000000000000000000000000000000000000000000000000000000000000000000000000000000095B332C20332C20315D0000000A5B332C2033302C20315D);

CREATE TABLE `sums` (
  `id` bigint(20) NOT NULL,
  `a` int(11) DEFAULT NULL,
  `b` int(11) DEFAULT NULL,
  `total` int(11) DEFAULT NULL,
  `note` varchar(20) DEFAULT NULL,
  `hits` int(11) NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO sums VALUES (1, 1, 1, 2, NULL, 0);
INSERT INTO sums VALUES (2, 2, 1, NULL, NULL, 0);
INSERT INTO sums VALUES (3, 30, 1, NULL, NULL, 0);
INSERT INTO sums VALUES (4, 4, 1, NULL, NULL, 0);
INSERT INTO sums VALUES (5, 5, 1, NULL, NULL, 0);
INSERT INTO sums VALUES (6, 6, 1, NULL, NULL, 0);
INSERT INTO sums VALUES (7, 7, 1, NULL, NULL, 0);

DELIMITER $$
CREATE TRIGGER afterword_sum_insert AFTER INSERT ON sums FOR EACH ROW
BEGIN
  DECLARE aw_key BIGINT;
  DECLARE aw_new LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;
  BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_key = 0;
    SET aw_key = CAST(CONV(LEFT(MD5(CONCAT('1942079875,', NEW.`id` + 0)), 15), 16, 10) AS SIGNED); END;
  IF NOT (@afterword_trigger <=> 1942079875 AND (@afterword_row IS NULL OR @afterword_row = aw_key)) THEN
    BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_new = NULL;
      SET aw_new = JSON_ARRAY(NEW.`id` + 0, NEW.`a` + 0, NEW.`b` + 0); END;
    IF IFNULL(OCTET_LENGTH(aw_new) > 262144, TRUE) THEN
      BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_new = NULL;
        SET aw_new = JSON_ARRAY(NEW.`id` + 0); END;
    END IF;
    INSERT INTO afterword_outbox (lane, captured_at, operation, layout, key_hash, line, depth, new_image)
      VALUES (497172448000 + aw_key MOD 1, CAST(@@timestamp * 1000000 AS SIGNED), 0, 345053844491219700, aw_key, aw_key, IFNULL(@afterword_depth, 0), aw_new);
  END IF;
END
$$
CREATE TRIGGER afterword_sum_update AFTER UPDATE ON sums FOR EACH ROW
BEGIN
  IF NOT (@afterword_trigger <=> 1942079875 AND @afterword_row IS NULL) THEN
    BEGIN
      DECLARE aw_moved, aw_fire BIGINT;
      BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_moved = 0;
        SET aw_moved = NOT (OLD.`id` + 0 <=> NEW.`id` + 0); END;
      BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_fire = 1;
        SET aw_fire = aw_moved OR NOT (OLD.`a` + 0 <=> NEW.`a` + 0 AND OLD.`b` + 0 <=> NEW.`b` + 0); END;
      IF aw_moved OR aw_fire THEN
        BEGIN
          DECLARE aw_key, aw_old_key, aw_stored BIGINT;
          DECLARE aw_new, aw_old LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;
          BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_key = 0;
            SET aw_key = CAST(CONV(LEFT(MD5(CONCAT('1942079875,', NEW.`id` + 0)), 15), 16, 10) AS SIGNED); END;
          SET aw_old_key = aw_key;
          IF aw_moved THEN
            BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_old_key = 0;
              SET aw_old_key = CAST(CONV(LEFT(MD5(CONCAT('1942079875,', OLD.`id` + 0)), 15), 16, 10) AS SIGNED); END;
          END IF;
          BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_stored = 1;
            SET aw_stored = NOT (NOT (OLD.`id` + 0 <=> NEW.`id` + 0)); END;
          IF NOT aw_stored THEN
            BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_stored = 1;
              SET aw_stored = EXISTS (SELECT 1 FROM `sums` t WHERE t.`id` = NEW.`id` AND NOT (NOT (t.`id` + 0 <=> NEW.`id` + 0))); END;
          END IF;
          IF aw_stored AND aw_moved THEN
            BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_stored = 1;
              SET aw_stored = NOT EXISTS (SELECT 1 FROM `sums` t WHERE t.`id` = OLD.`id` AND NOT (NOT (t.`id` + 0 <=> OLD.`id` + 0))); END;
          END IF;
          IF aw_stored AND aw_old_key NOT IN (0, aw_key) THEN
            BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_new = NULL;
              SET aw_new = JSON_ARRAY(NEW.`id` + 0); END;
            INSERT INTO afterword_outbox (lane, captured_at, line, key_hash, new_image)
              VALUES (-aw_old_key, CAST(@@timestamp * 1000000 AS SIGNED), 1942079875, aw_key, aw_new);
          END IF;
          IF aw_stored AND aw_fire AND NOT (@afterword_trigger <=> 1942079875 AND (@afterword_row IS NULL OR @afterword_row = aw_old_key)) THEN
            BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_old = NULL;
              SET aw_old = JSON_ARRAY(OLD.`id` + 0, OLD.`a` + 0, OLD.`b` + 0); END;
            IF IFNULL(OCTET_LENGTH(aw_old) > 262144, TRUE) THEN
              BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_old = NULL;
                SET aw_old = JSON_ARRAY(OLD.`id` + 0); END;
            END IF;
            BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_new = NULL;
              SET aw_new = JSON_ARRAY(NEW.`id` + 0, NEW.`a` + 0, NEW.`b` + 0); END;
            IF IFNULL(OCTET_LENGTH(aw_new) > 262144, TRUE) THEN
              BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_new = NULL;
                SET aw_new = JSON_ARRAY(NEW.`id` + 0); END;
            END IF;
            INSERT INTO afterword_outbox (lane, captured_at, operation, layout, key_hash, line, depth, follows, old_image, new_image)
              VALUES (497172448000 + aw_key MOD 1, CAST(@@timestamp * 1000000 AS SIGNED), 1, 345053844491219700, aw_key, aw_key, IFNULL(@afterword_depth, 0), IF(aw_old_key = aw_key, 0, aw_old_key), aw_old, aw_new);
          END IF;
        END;
      END IF;
    END;
  END IF;
END
$$
CREATE TRIGGER afterword_sum_delete AFTER DELETE ON sums FOR EACH ROW
BEGIN
  DECLARE aw_key BIGINT;
  BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_key = 0;
    SET aw_key = CAST(CONV(LEFT(MD5(CONCAT('1942079875,', OLD.`id` + 0)), 15), 16, 10) AS SIGNED); END;
  IF aw_key <> 0 THEN
    INSERT INTO afterword_outbox (lane, captured_at, line, key_hash, new_image)
      VALUES (-aw_key, CAST(@@timestamp * 1000000 AS SIGNED), 1942079875, 0, NULL);
  END IF;
END
$$
