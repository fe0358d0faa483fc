-- MariaDB's migration 4 explains this table.
CREATE TABLE IF NOT EXISTS afterword_value (
  trigger_id INT NOT NULL,
  outbox_id BIGINT NOT NULL,
  is_old BOOLEAN NOT NULL,
  position INT NOT NULL,
  key_hash BIGINT NOT NULL,
  state TINYINT NOT NULL,
  content VARBINARY,
  PRIMARY KEY (trigger_id, outbox_id, is_old, position, key_hash)
);

-- It has a third value now, which MariaDB's BOOLEAN holds as it is.
ALTER TABLE afterword_waiting ALTER COLUMN revived SET DATA TYPE TINYINT;

-- As on MariaDB, id 1 is no note's.
INSERT INTO afterword_outbox (lane) SELECT 0 WHERE NOT EXISTS (SELECT 1 FROM afterword_outbox WHERE lane = 0);

CREATE TABLE IF NOT EXISTS afterword_alert (
  lane BIGINT NOT NULL,
  id BIGINT NOT NULL,
  letters BIGINT NOT NULL,
  tries INT NOT NULL,
  due_at BIGINT NOT NULL,
  change_id VARCHAR(36) NOT NULL,
  row_key VARCHAR(190) NOT NULL,
  operation VARCHAR(6) NOT NULL,
  reason VARCHAR NOT NULL,
  failed_at BIGINT NOT NULL,
  PRIMARY KEY (lane, id)
);

CREATE TABLE IF NOT EXISTS afterword_holdup (
  trigger_id INT NOT NULL,
  node VARCHAR(64) NOT NULL,
  kind VARCHAR(40) NOT NULL,
  cause VARCHAR(1000) NOT NULL,
  began_at BIGINT NOT NULL,
  noted_at BIGINT NOT NULL,
  PRIMARY KEY (trigger_id, node, kind)
);

CREATE TABLE IF NOT EXISTS afterword_call (
  lane BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  node VARCHAR(64) NOT NULL,
  deaths INT NOT NULL,
  PRIMARY KEY (lane, seq)
);

-- The declaration that each instance has of each of its triggers.
CREATE TABLE IF NOT EXISTS afterword_handler (
  node VARCHAR(64) NOT NULL,
  trigger_id INT NOT NULL,
  declaration VARCHAR NOT NULL,
  PRIMARY KEY (node, trigger_id)
);

CREATE TABLE IF NOT EXISTS afterword_step (
  lane BIGINT NOT NULL,
  outbox_id BIGINT NOT NULL,
  kind TINYINT NOT NULL,
  name VARCHAR(64) NOT NULL,
  seq BIGINT NOT NULL,
  captured_at BIGINT NOT NULL,
  stored_at BIGINT NOT NULL,
  content VARCHAR NOT NULL,
  PRIMARY KEY (lane, outbox_id, kind, name)
);

CREATE TABLE IF NOT EXISTS afterword_wake (
  lane BIGINT NOT NULL,
  outbox_id BIGINT NOT NULL,
  name VARCHAR(64) NOT NULL,
  PRIMARY KEY (lane, outbox_id, name)
);

CREATE TABLE IF NOT EXISTS afterword_reference (
  digest CHAR(64) NOT NULL PRIMARY KEY,
  lane BIGINT NOT NULL,
  outbox_id BIGINT NOT NULL,
  stored_at BIGINT NOT NULL,
  content VARCHAR
);

CREATE INDEX IF NOT EXISTS afterword_reference_change ON afterword_reference (lane, outbox_id, stored_at);

CREATE TABLE IF NOT EXISTS afterword_secret (
  trigger_id INT NOT NULL PRIMARY KEY,
  secret BINARY(32) NOT NULL
);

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
  members VARCHAR NOT NULL,
  key_hashes VARCHAR NOT NULL,
  content VARBINARY NOT NULL,
  PRIMARY KEY (lane, seq)
);

CREATE INDEX IF NOT EXISTS afterword_outbox_id ON afterword_outbox (id);

CREATE INDEX IF NOT EXISTS afterword_pack_latest ON afterword_pack (lane, last_outbox_id);

CREATE TABLE IF NOT EXISTS afterword_owner (
  trigger_id INT NOT NULL PRIMARY KEY,
  crew VARCHAR(64)
);

INSERT INTO afterword_owner (trigger_id)
SELECT id FROM afterword_trigger WHERE id NOT IN (SELECT trigger_id FROM afterword_owner);
