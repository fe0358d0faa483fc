-- Times are microseconds since 1970. Every statement can be repeated after an interruption.

CREATE TABLE IF NOT EXISTS afterword_migration (
  version INT NOT NULL PRIMARY KEY
) ENGINE=InnoDB;

-- Lanes above 0 hold changes. Below 0 are notes, which NoteStore describes.
CREATE TABLE IF NOT EXISTS afterword_outbox (
  lane BIGINT NOT NULL,
  id BIGINT NOT NULL AUTO_INCREMENT,
  captured_at BIGINT NOT NULL DEFAULT 0,
  operation TINYINT NOT NULL DEFAULT 0,
  origin TINYINT NOT NULL DEFAULT 0,
  remark TINYINT NOT NULL DEFAULT 0,
  layout BIGINT NOT NULL DEFAULT 0,
  key_hash BIGINT NOT NULL DEFAULT 0,
  line BIGINT NOT NULL DEFAULT 0,
  follows BIGINT NOT NULL DEFAULT 0,
  position BIGINT NOT NULL DEFAULT 0,
  priority INT NOT NULL DEFAULT 0,
  depth INT NOT NULL DEFAULT 0,
  job BIGINT NOT NULL DEFAULT 0,
  size BIGINT NOT NULL DEFAULT 0,
  old_image MEDIUMBLOB,
  new_image MEDIUMBLOB,
  PRIMARY KEY (lane, id),
  KEY afterword_outbox_id (id)
) ENGINE=InnoDB;

-- Lane 0 is a permanent row. Into an empty table InnoDB may insert in bulk, under a table lock.
INSERT IGNORE INTO afterword_outbox (lane, id) VALUES (0, 1);

CREATE TABLE IF NOT EXISTS afterword_layout (
  id BIGINT NOT NULL PRIMARY KEY,
  layout MEDIUMTEXT NOT NULL
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

-- What the installed hooks were made from. An empty checksum marks an unfinished installation.
CREATE TABLE IF NOT EXISTS afterword_capture (
  trigger_id INT NOT NULL PRIMARY KEY,
  declaration MEDIUMTEXT NOT NULL,
  checksum VARCHAR(64) NOT NULL
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS afterword_trigger (
  id INT NOT NULL PRIMARY KEY,
  name VARCHAR(40) NOT NULL,
  crew VARCHAR(64),
  paused BOOLEAN NOT NULL DEFAULT FALSE,
  capturing BOOLEAN NOT NULL DEFAULT TRUE,
  revision BIGINT NOT NULL DEFAULT 0,
  generation BIGINT NOT NULL DEFAULT 0,
  verified_at BIGINT NOT NULL DEFAULT 0,
  drift TEXT
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS afterword_gap (
  trigger_id INT NOT NULL,
  began_at BIGINT NOT NULL,
  ended_at BIGINT NOT NULL,
  reason TEXT NOT NULL,
  PRIMARY KEY (trigger_id, began_at)
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS afterword_node (
  id VARCHAR(64) NOT NULL PRIMARY KEY,
  crew VARCHAR(64) NOT NULL,
  seen_at BIGINT NOT NULL
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS afterword_mailbox (
  lane BIGINT NOT NULL PRIMARY KEY,
  epoch BIGINT NOT NULL DEFAULT 0,
  node VARCHAR(64)
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

-- Apart from afterword_mailbox, whose rows are share-locked by every write-back.
CREATE TABLE IF NOT EXISTS afterword_progress (
  lane BIGINT NOT NULL PRIMARY KEY,
  first_open_event BIGINT NOT NULL,
  first_open_seq BIGINT NOT NULL
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS afterword_waiting (
  lane BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  line BIGINT NOT NULL,
  state TINYINT NOT NULL,
  due_at BIGINT NOT NULL,
  precedence INT NOT NULL,
  live BOOLEAN NOT NULL,
  weight INT NOT NULL,
  row_key VARCHAR(190) NOT NULL,
  outbox_id BIGINT NOT NULL,
  captured_at BIGINT NOT NULL,
  event BIGINT NOT NULL,
  arrived_at BIGINT NOT NULL,
  burst_at BIGINT NOT NULL,
  attempts INT NOT NULL,
  deferrals INT NOT NULL,
  revived BOOLEAN NOT NULL DEFAULT FALSE,
  reason TEXT,
  result LONGTEXT,
  captured MEDIUMBLOB NOT NULL,
  PRIMARY KEY (lane, seq),
  KEY afterword_waiting_line (lane, line, seq),
  KEY afterword_waiting_due (lane, state, due_at),
  KEY afterword_waiting_precedence (lane, state, precedence, due_at)
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

-- Written is a JSON array of column names, each followed by the start of its value.
CREATE TABLE IF NOT EXISTS afterword_run (
  lane BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  row_key VARCHAR(190) NOT NULL,
  outbox_id BIGINT NOT NULL,
  captured_at BIGINT NOT NULL,
  ended_at BIGINT NOT NULL,
  event BIGINT NOT NULL,
  operation TINYINT NOT NULL,
  origin TINYINT NOT NULL,
  job BIGINT NOT NULL,
  status TINYINT NOT NULL,
  attempts INT NOT NULL,
  summary VARCHAR(1000),
  written TEXT,
  PRIMARY KEY (lane, seq),
  KEY afterword_run_key (row_key)
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS afterword_attempt (
  lane BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  failed_at BIGINT NOT NULL,
  attempt INT NOT NULL,
  error TEXT NOT NULL,
  PRIMARY KEY (lane, seq, failed_at, attempt)
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

-- The next two have the columns that Akka Persistence JDBC expects.
CREATE TABLE IF NOT EXISTS afterword_journal (
  ordering BIGINT NOT NULL AUTO_INCREMENT UNIQUE,
  deleted BOOLEAN NOT NULL DEFAULT FALSE,
  persistence_id VARCHAR(64) NOT NULL,
  sequence_number BIGINT NOT NULL,
  writer VARCHAR(64) NOT NULL,
  write_timestamp BIGINT NOT NULL,
  adapter_manifest VARCHAR(64) NOT NULL,
  event_payload LONGBLOB NOT NULL,
  event_ser_id INT NOT NULL,
  event_ser_manifest VARCHAR(64) NOT NULL,
  meta_payload LONGBLOB,
  meta_ser_id INT,
  meta_ser_manifest VARCHAR(64),
  PRIMARY KEY (persistence_id, sequence_number)
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS afterword_snapshot (
  persistence_id VARCHAR(64) NOT NULL,
  sequence_number BIGINT NOT NULL,
  created BIGINT NOT NULL,
  snapshot_ser_id INT NOT NULL,
  snapshot_ser_manifest VARCHAR(64) NOT NULL,
  snapshot_payload LONGBLOB NOT NULL,
  meta_ser_id INT,
  meta_ser_manifest VARCHAR(64),
  meta_payload LONGBLOB,
  PRIMARY KEY (persistence_id, sequence_number)
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;
