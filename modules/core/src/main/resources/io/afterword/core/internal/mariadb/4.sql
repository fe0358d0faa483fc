-- The values of changes whose image is too large, or could not be made. Position is the column's
-- place in the change's layout. The key hash is that of the row before or after the change.
CREATE TABLE IF NOT EXISTS afterword_value (
  trigger_id INT NOT NULL,
  outbox_id BIGINT NOT NULL,
  is_old BOOLEAN NOT NULL,
  position INT NOT NULL,
  key_hash BIGINT NOT NULL,
  state TINYINT NOT NULL,
  content LONGBLOB,
  PRIMARY KEY (trigger_id, outbox_id, is_old, position, key_hash)
) ENGINE=InnoDB;

-- A permanent row, for the same reason as the outbox's.
INSERT IGNORE INTO afterword_value VALUES (0, 0, FALSE, 0, 0, 0, NULL);

-- Dead letters that an alert is owed for: how many, and the first. Lane is the trigger's first mailbox.
CREATE TABLE IF NOT EXISTS afterword_alert (
  lane BIGINT NOT NULL,
  id BIGINT NOT NULL,
  letters BIGINT NOT NULL,
  tries INT NOT NULL,
  due_at BIGINT NOT NULL,
  change_id VARCHAR(36) NOT NULL,
  row_key VARCHAR(190) NOT NULL,
  operation VARCHAR(6) NOT NULL,
  reason TEXT NOT NULL,
  failed_at BIGINT NOT NULL,
  PRIMARY KEY (lane, id)
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

-- What holds a trigger's work up on each node. It counts while the node's lease lasts.
CREATE TABLE IF NOT EXISTS afterword_holdup (
  trigger_id INT NOT NULL,
  node VARCHAR(64) NOT NULL,
  kind VARCHAR(40) NOT NULL,
  cause VARCHAR(1000) NOT NULL,
  began_at BIGINT NOT NULL,
  noted_at BIGINT NOT NULL,
  PRIMARY KEY (trigger_id, node, kind)
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

-- Tells engines that a dump is being restored. Its name puts it first in a dump, and a dump leaves
-- out the time at which row 1 was inserted. Once the database is whole, that time is an id too.
CREATE TABLE IF NOT EXISTS 0_afterword (
  id BIGINT NOT NULL PRIMARY KEY
) ENGINE=InnoDB WITH SYSTEM VERSIONING;

INSERT IGNORE INTO 0_afterword VALUES (1), (@@timestamp * 1000000);

-- Calls in progress, of changes that a crash left. Deaths counts the JVMs that died in earlier ones.
CREATE TABLE IF NOT EXISTS afterword_call (
  lane BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  node VARCHAR(64) NOT NULL,
  deaths INT NOT NULL,
  PRIMARY KEY (lane, seq)
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

-- What a change's calls have stored: steps' values, lookups, waits and callbacks. They go when its
-- run does. Seq is the change's number in its mailbox, or 0 in a callback.
CREATE TABLE IF NOT EXISTS afterword_step (
  lane BIGINT NOT NULL,
  outbox_id BIGINT NOT NULL,
  kind TINYINT NOT NULL,
  name VARCHAR(64) NOT NULL,
  seq BIGINT NOT NULL,
  captured_at BIGINT NOT NULL,
  stored_at BIGINT NOT NULL,
  content LONGTEXT NOT NULL,
  PRIMARY KEY (lane, outbox_id, kind, name)
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

-- The callbacks that their mailbox has yet to notice.
CREATE TABLE IF NOT EXISTS afterword_wake (
  lane BIGINT NOT NULL,
  outbox_id BIGINT NOT NULL,
  name VARCHAR(64) NOT NULL,
  PRIMARY KEY (lane, outbox_id, name)
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

-- A service's own id for some work, as a digest. It names the change that awaits it. Until one
-- does, it holds the early callback, with the trigger's id negated as its lane.
CREATE TABLE IF NOT EXISTS afterword_reference (
  digest CHAR(64) CHARACTER SET ascii NOT NULL PRIMARY KEY,
  lane BIGINT NOT NULL,
  outbox_id BIGINT NOT NULL,
  stored_at BIGINT NOT NULL,
  content LONGTEXT,
  KEY afterword_reference_change (lane, outbox_id, stored_at)
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

-- The key that signs a trigger's callback tokens.
CREATE TABLE IF NOT EXISTS afterword_secret (
  trigger_id INT NOT NULL PRIMARY KEY,
  secret BINARY(32) NOT NULL
) ENGINE=InnoDB;

-- Runs of one mailbox from one block of 1,024 numbers, as PackFormat, KeyFilter and KeyRange
-- describe them. Seq is the lowest of those numbers.
CREATE TABLE IF NOT EXISTS afterword_pack (
  lane BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  runs INT NOT NULL,
  first_outbox_id BIGINT NOT NULL,
  last_outbox_id BIGINT NOT NULL,
  backfill BIGINT NOT NULL,
  lowest_key BIGINT NOT NULL,
  highest_key BIGINT NOT NULL,
  slack INT NOT NULL,
  members VARCHAR(2048) NOT NULL,
  key_hashes VARCHAR(5120) NOT NULL,
  content MEDIUMBLOB NOT NULL,
  PRIMARY KEY (lane, seq),
  KEY afterword_pack_latest (lane, last_outbox_id)
) ENGINE=InnoDB CHARACTER SET ascii COLLATE ascii_bin;

-- The owner group that runs a trigger, or last did.
CREATE TABLE IF NOT EXISTS afterword_owner (
  trigger_id INT NOT NULL PRIMARY KEY,
  crew VARCHAR(64)
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

INSERT INTO afterword_owner (trigger_id)
SELECT id FROM afterword_trigger WHERE id NOT IN (SELECT trigger_id FROM afterword_owner);

-- Release 0.1 looks at the version only when it starts. The rest shuts out one that is running,
-- and needs no right to ALTER. To that release, its triggers now belong to a node that never dies,
-- its mailboxes have new owners, a replay forbids pruning, and no definition can be read.
REPLACE INTO afterword_node
SELECT DISTINCT 'format 2', 'format 2', 9000000000000000 FROM afterword_trigger WHERE NOT EXISTS (SELECT 1 FROM afterword_migration WHERE version >= 4);

UPDATE afterword_trigger SET crew = 'format 2' WHERE NOT EXISTS (SELECT 1 FROM afterword_migration WHERE version >= 4);

UPDATE afterword_mailbox SET epoch = epoch + 1 WHERE NOT EXISTS (SELECT 1 FROM afterword_migration WHERE version >= 4);

REPLACE INTO afterword_job (id, trigger_id, kind, dry_run, request, bounds, place, total, pruned_until, created_at)
SELECT -id, id, 0, FALSE, 'format 2', '[]', '[]', 1, 0, 0 FROM afterword_trigger WHERE NOT EXISTS (SELECT 1 FROM afterword_migration WHERE version >= 4);

REPLACE INTO afterword_capture
SELECT DISTINCT -1, '[["", ""], [" These tables are of a later release. Upgrade Afterword."]]', 'format 2'
FROM afterword_trigger WHERE NOT EXISTS (SELECT 1 FROM afterword_migration WHERE version >= 4);
