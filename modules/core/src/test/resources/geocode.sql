REPLACE INTO afterword_layout (id, layout) VALUES (1014852128637909721, _utf8mb4 X'5b5b226964222c22737472656574225d2c5b22494e5445474552222c2254455854225d2c5b2231225d2c5b224e45572e636f756e747279203d2027474227222c22225d2c5b22737472656574225d5d');

REPLACE INTO afterword_capture (trigger_id, declaration, checksum) VALUES (1117181939, _utf8mb4 X'5b5b2267656f636f6465222c22616464726573736573222c224e45572e636f756e747279203d2027474227222c22222c22222c2233222c22222c2267656f636f6465222c22225d2c5b22494e53455254222c22555044415445225d2c5b5d2c5b22737472656574225d2c5b226c6174225d2c5b5d2c5b5d2c5b5d5d', '');

DROP TRIGGER IF EXISTS `afterword_geocode_clear`;

DELIMITER $$
CREATE OR REPLACE TRIGGER `afterword_geocode_delete` AFTER DELETE ON `addresses` FOR EACH ROW
BEGIN
  DECLARE aw_key BIGINT;
  BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_key = 0;
    SET aw_key = IFNULL(CAST(CONV(LEFT(MD5(CONCAT('1117181939,', OLD.`id` + 0)), 15), 16, 10) AS SIGNED), 0); END;
  IF aw_key <> 0 THEN
    INSERT INTO afterword_outbox (lane, line, operation, key_hash, new_image, captured_at)
      VALUES (-aw_key, 1117181939, 0, 0, NULL, @@timestamp * 1000000);
  END IF;
END
$$
DELIMITER ;

DELIMITER $$
CREATE OR REPLACE TRIGGER `afterword_geocode_update` AFTER UPDATE ON `addresses` FOR EACH ROW
BEGIN
  aw_update: BEGIN
  BEGIN
    DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING BEGIN END;
    IF @afterword_trigger <=> 1117181939 AND @afterword_row IS NULL THEN
      IF CAST(OLD.`street` AS BINARY) <=> CAST(NEW.`street` AS BINARY) THEN LEAVE aw_update; END IF;
      IF CAST(OLD.`lat` AS DOUBLE) <=> CAST(NEW.`lat` AS DOUBLE) THEN LEAVE aw_update; END IF;
    END IF;
    IF @afterword_trigger <=> 1117181939 THEN
      IF @afterword_row = CAST(CONV(LEFT(MD5(CONCAT('1117181939,', OLD.`id` + 0)), 15), 16, 10) AS SIGNED) AND OLD.`id` <=> NEW.`id` THEN LEAVE aw_update; END IF;
    END IF;
  END;
  BEGIN
    DECLARE aw_moved, aw_fire, aw_match, aw_matched, aw_edited BIGINT;
    BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_moved = 0;
      SET aw_moved = NOT (OLD.`id` <=> NEW.`id`); END;
    BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_fire = 1;
      SET aw_fire = aw_moved OR NOT (CAST(OLD.`street` AS BINARY) <=> CAST(NEW.`street` AS BINARY)); END;
    BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_match = NULL;
      SET aw_match = IF((NEW.`country` = 'GB'), 1, 0); END;
    IF NOT aw_fire AND NOT (aw_match <=> 0) THEN
      BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_matched = NULL;
        SET aw_matched = IF((OLD.`country` = 'GB'), 1, 0); END;
    END IF;
    SET aw_fire = NOT (aw_match <=> 0) AND (aw_fire OR NOT (aw_matched <=> aw_match));
    BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_edited = 1;
      SET aw_edited = NOT (CAST(OLD.`lat` AS DOUBLE) <=> CAST(NEW.`lat` AS DOUBLE)); END;
    IF aw_moved OR aw_fire OR aw_edited THEN
      BEGIN
        DECLARE aw_key, aw_old_key, aw_stored, aw_fact BIGINT;
        DECLARE aw_new LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;
        BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_key = 0;
          SET aw_key = IFNULL(CAST(CONV(LEFT(MD5(CONCAT('1117181939,', NEW.`id` + 0)), 15), 16, 10) AS SIGNED), 0); END;
        SET aw_old_key = aw_key;
        IF aw_moved THEN
          BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_old_key = 0;
            SET aw_old_key = IFNULL(CAST(CONV(LEFT(MD5(CONCAT('1117181939,', OLD.`id` + 0)), 15), 16, 10) AS SIGNED), 0); END;
        END IF;
        BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_stored = 1;
          SET aw_stored = NOT (NOT (OLD.`id` <=> NEW.`id`)); END;
        IF NOT aw_stored THEN
          BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_stored = 1;
            SET aw_stored = EXISTS (SELECT 1 FROM `addresses` t WHERE t.`id` = NEW.`id` AND NOT (NOT (t.`id` <=> NEW.`id`))); END;
        END IF;
        IF aw_stored AND aw_moved THEN
          BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_stored = 1;
            SET aw_stored = NOT EXISTS (SELECT 1 FROM `addresses` t WHERE t.`id` = OLD.`id` AND NOT (NOT (t.`id` <=> OLD.`id`))); END;
        END IF;
        IF aw_stored AND aw_edited AND NOT (@afterword_trigger <=> 1117181939 AND (@afterword_row IS NULL OR @afterword_row = aw_old_key)) THEN
          BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_fact = 7;
            SET aw_fact = IF(NOT (CAST(OLD.`lat` AS DOUBLE) <=> CAST(NEW.`lat` AS DOUBLE)), IF(NEW.`lat` IS NULL, 3, 2), NULL); END;
          IF aw_fact IS NOT NULL AND aw_old_key <> 0 THEN
            INSERT INTO afterword_outbox (lane, line, operation, key_hash, new_image, captured_at)
              VALUES (-aw_old_key, 1117181939, aw_fact, 0, 'lat', @@timestamp * 1000000);
          END IF;
        END IF;
        IF aw_stored AND aw_old_key NOT IN (0, aw_key) THEN
          IF aw_key <> 0 THEN
            INSERT INTO afterword_outbox (lane, line, operation, key_hash, new_image, captured_at)
              VALUES (-aw_key, 1117181939, 1, aw_old_key, NULL, @@timestamp * 1000000);
          END IF;
        END IF;
        IF aw_stored AND aw_fire AND NOT (@afterword_trigger <=> 1117181939 AND @afterword_row <=> aw_old_key) THEN
          BEGIN
            DECLARE EXIT HANDLER FOR SQLEXCEPTION
              BEGIN
                DECLARE aw_old_cut, aw_new_cut BIGINT;
                DECLARE aw_old, aw_new LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;
                BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_old = NULL;
                  SET aw_old = JSON_ARRAY(OLD.`id`, CAST(OLD.`street` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin); END;
                SET aw_old_cut = IFNULL(OCTET_LENGTH(aw_old) > 262144, TRUE);
                IF aw_old_cut THEN
                  BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_old = NULL;
                    SET aw_old = JSON_ARRAY(OLD.`id`); END;
                END IF;
                BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_new = NULL;
                  SET aw_new = JSON_ARRAY(NEW.`id`, CAST(NEW.`street` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin); END;
                SET aw_new_cut = IFNULL(OCTET_LENGTH(aw_new) > 262144, TRUE);
                IF aw_new_cut THEN
                  BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_new = NULL;
                    SET aw_new = JSON_ARRAY(NEW.`id`); END;
                END IF;
                INSERT INTO afterword_outbox (lane, key_hash, line, depth, follows, old_image, new_image, operation, layout, remark, captured_at)
                  VALUES (285998576384 + aw_key MOD 3, aw_key, aw_key, IFNULL(@afterword_depth, 0), IF(aw_old_key = aw_key, 0, aw_old_key), aw_old, aw_new, 1, 1014852128637909721, IF(aw_match IS NULL, 1, 0), @@timestamp * 1000000);
                IF aw_old_cut THEN
                  BEGIN
                    DECLARE aw_state BIGINT;
                    DECLARE aw_value LONGBLOB;
                    SET aw_state = 0;
                    BEGIN DECLARE EXIT HANDLER FOR 1054, 4082 SET aw_state = 1;
                      DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_state = 2;
                      SET aw_value = JSON_ARRAY(OLD.`id`); END;
                    REPLACE INTO afterword_value (trigger_id, outbox_id, is_old, position, key_hash, state, content)
                      VALUES (1117181939, LAST_INSERT_ID(), true, 0, aw_old_key, aw_state, aw_value);
                    SET aw_state = 0;
                    BEGIN DECLARE EXIT HANDLER FOR 1054, 4082 SET aw_state = 1;
                      DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_state = 2;
                      SET aw_value = CONVERT(OLD.`street` USING utf8mb4); END;
                    REPLACE INTO afterword_value (trigger_id, outbox_id, is_old, position, key_hash, state, content)
                      VALUES (1117181939, LAST_INSERT_ID(), true, 1, aw_old_key, aw_state, aw_value);
                  END;
                END IF;
                IF aw_new_cut THEN
                  BEGIN
                    DECLARE aw_state BIGINT;
                    DECLARE aw_value LONGBLOB;
                    SET aw_state = 0;
                    BEGIN DECLARE EXIT HANDLER FOR 1054, 4082 SET aw_state = 1;
                      DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_state = 2;
                      SET aw_value = JSON_ARRAY(NEW.`id`); END;
                    REPLACE INTO afterword_value (trigger_id, outbox_id, is_old, position, key_hash, state, content)
                      VALUES (1117181939, LAST_INSERT_ID(), false, 0, aw_key, aw_state, aw_value);
                    SET aw_state = 0;
                    BEGIN DECLARE EXIT HANDLER FOR 1054, 4082 SET aw_state = 1;
                      DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_state = 2;
                      SET aw_value = CONVERT(NEW.`street` USING utf8mb4); END;
                    REPLACE INTO afterword_value (trigger_id, outbox_id, is_old, position, key_hash, state, content)
                      VALUES (1117181939, LAST_INSERT_ID(), false, 1, aw_key, aw_state, aw_value);
                  END;
                END IF;
              END;
            INSERT INTO afterword_outbox (key_hash, depth, line, follows, old_image, new_image, lane, operation, layout, remark, captured_at)
              VALUES (aw_key, IFNULL(@afterword_depth, 0), key_hash, IF(aw_old_key = line, 0, aw_old_key), CAST(JSON_ARRAY(OLD.`id`, CAST(OLD.`street` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin) AS CHAR CHARACTER SET utf8mb4), CAST(JSON_ARRAY(NEW.`id`, CAST(NEW.`street` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin) AS CHAR CHARACTER SET utf8mb4), IF(OCTET_LENGTH(new_image) <= 262144, IF(OCTET_LENGTH(old_image) <= 262144, 285998576384 + line MOD 3, NULL), NULL), 1, 1014852128637909721, IF(aw_match IS NULL, 1, 0), @@timestamp * 1000000);
          END;
        END IF;
        IF aw_stored AND aw_old_key NOT IN (0, aw_key) THEN
          BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_new = NULL;
            SET aw_new = JSON_ARRAY(NEW.`id`); END;
          IF aw_old_key <> 0 THEN
            INSERT INTO afterword_outbox (lane, line, operation, key_hash, new_image, captured_at)
              VALUES (-aw_old_key, 1117181939, 0, aw_key, aw_new, @@timestamp * 1000000);
          END IF;
        END IF;
      END;
    END IF;
  END;
  END aw_update;
END
$$
DELIMITER ;

DELIMITER $$
CREATE OR REPLACE TRIGGER `afterword_geocode_insert` AFTER INSERT ON `addresses` FOR EACH ROW
BEGIN
  DECLARE aw_match BIGINT;
  BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_match = NULL;
    SET aw_match = IF((NEW.`country` = 'GB'), 1, 0); END;
  IF NOT (aw_match <=> 0) THEN
    BEGIN
      DECLARE EXIT HANDLER FOR SQLEXCEPTION
        BEGIN
          DECLARE aw_key, aw_new_cut BIGINT;
          DECLARE aw_new LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;
          BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_key = 0;
            SET aw_key = IFNULL(CAST(CONV(LEFT(MD5(CONCAT('1117181939,', NEW.`id` + 0)), 15), 16, 10) AS SIGNED), 0); END;
          IF NOT (@afterword_trigger <=> 1117181939 AND (@afterword_row IS NULL OR @afterword_row = aw_key)) THEN
            BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_new = NULL;
              SET aw_new = JSON_ARRAY(NEW.`id`, CAST(NEW.`street` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin); END;
            SET aw_new_cut = IFNULL(OCTET_LENGTH(aw_new) > 262144, TRUE);
            IF aw_new_cut THEN
              BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_new = NULL;
                SET aw_new = JSON_ARRAY(NEW.`id`); END;
            END IF;
            INSERT INTO afterword_outbox (lane, key_hash, line, depth, new_image, layout, remark, captured_at)
              VALUES (285998576384 + aw_key MOD 3, aw_key, aw_key, IFNULL(@afterword_depth, 0), aw_new, 1014852128637909721, IF(aw_match IS NULL, 1, 0), @@timestamp * 1000000);
            IF aw_new_cut THEN
              BEGIN
                DECLARE aw_state BIGINT;
                DECLARE aw_value LONGBLOB;
                SET aw_state = 0;
                BEGIN DECLARE EXIT HANDLER FOR 1054, 4082 SET aw_state = 1;
                  DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_state = 2;
                  SET aw_value = JSON_ARRAY(NEW.`id`); END;
                REPLACE INTO afterword_value (trigger_id, outbox_id, is_old, position, key_hash, state, content)
                  VALUES (1117181939, LAST_INSERT_ID(), false, 0, aw_key, aw_state, aw_value);
                SET aw_state = 0;
                BEGIN DECLARE EXIT HANDLER FOR 1054, 4082 SET aw_state = 1;
                  DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_state = 2;
                  SET aw_value = CONVERT(NEW.`street` USING utf8mb4); END;
                REPLACE INTO afterword_value (trigger_id, outbox_id, is_old, position, key_hash, state, content)
                  VALUES (1117181939, LAST_INSERT_ID(), false, 1, aw_key, aw_state, aw_value);
              END;
            END IF;
          END IF;
        END;
      INSERT INTO afterword_outbox (key_hash, line, new_image, lane, layout, remark, captured_at)
        VALUES (IF(@afterword_depth IS NULL, CONV(LEFT(MD5(CONCAT('1117181939,', NEW.`id` + 0)), 15), 16, 10), NULL), key_hash, CAST(JSON_ARRAY(NEW.`id`, CAST(NEW.`street` AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin) AS CHAR CHARACTER SET utf8mb4), IF(OCTET_LENGTH(new_image) <= 262144, 285998576384 + line MOD 3, NULL), 1014852128637909721, IF(aw_match IS NULL, 1, 0), @@timestamp * 1000000);
    END;
  END IF;
  IF aw_match <=> 0 THEN
    BEGIN
      DECLARE aw_key BIGINT;
      BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET aw_key = 0;
        SET aw_key = IFNULL(CAST(CONV(LEFT(MD5(CONCAT('1117181939,', NEW.`id` + 0)), 15), 16, 10) AS SIGNED), 0); END;
      IF aw_key <> 0 THEN
        INSERT INTO afterword_outbox (lane, line, operation, key_hash, new_image, captured_at)
          VALUES (-aw_key, 1117181939, 1, 0, NULL, @@timestamp * 1000000);
      END IF;
    END;
  END IF;
END
$$
DELIMITER ;

REPLACE INTO afterword_capture (trigger_id, declaration, checksum) VALUES (1117181939, _utf8mb4 X'5b5b2267656f636f6465222c22616464726573736573222c224e45572e636f756e747279203d2027474227222c22222c22222c2233222c22222c2267656f636f6465222c22225d2c5b22494e53455254222c22555044415445225d2c5b5d2c5b22737472656574225d2c5b226c6174225d2c5b5d2c5b5d2c5b5d5d', '704755630:013894a99efad293b101f871e9a2607af41ca8861e98ce9f');

UPDATE afterword_trigger SET name = 'geocode', revision = revision + 1 WHERE id = 1117181939;

SET sql_mode = @afterword_sql_mode;
