-- All of the engine's tables. MariaDB's scripts say what their columns mean.

CREATE TABLE IF NOT EXISTS afterword_migration (
  version INT NOT NULL PRIMARY KEY
);

-- A sequence would change the writer's lastval(). So an id is a position in the write-ahead log, in
-- units of 64 bytes, of which each insert takes more than one. Its low 12 bits are left for a slot.
-- A snapshot from before this script sees no row in afterword_origin, and a dump of the schema alone
-- leaves it unfilled until an engine starts.
CREATE OR REPLACE FUNCTION afterword_position() RETURNS BIGINT LANGUAGE plpgsql AS $$
  BEGIN
    RETURN COALESCE((SELECT shift FROM afterword_origin), 0) + ((pg_current_wal_insert_lsn() - '0/0')::int8 >> 6 << 12);
  EXCEPTION WHEN object_not_in_prerequisite_state THEN
    RETURN (SELECT COALESCE((MAX(highest_id) >> 50) + 2, 0) << 50 FROM afterword_marker)
      + ((pg_current_wal_insert_lsn() - '0/0')::int8 >> 6 << 12);
  END $$;

-- Two open transactions can read the same position, so each takes a slot that no other has.
CREATE OR REPLACE FUNCTION afterword_next_id() RETURNS BIGINT LANGUAGE plpgsql AS $$
  DECLARE
    slot INT := pg_backend_pid() % 4096;
  BEGIN
    FOR attempt IN 1..4096 LOOP
      EXIT WHEN pg_try_advisory_xact_lock(1634105203, slot);
      slot := (slot + 1) % 4096;
    END LOOP;
    RETURN afterword_position() + slot;
  END $$;

-- A value's text, whatever the session's styles and zone.
CREATE OR REPLACE FUNCTION afterword_text(value ANYELEMENT) RETURNS TEXT LANGUAGE plpgsql STABLE STRICT
  SET extra_float_digits = 1 SET DateStyle = 'ISO' SET IntervalStyle = 'iso_8601' SET TimeZone = 'UTC'
  SET bytea_output = 'hex' AS $$
  BEGIN
    RETURN format('%s', value);
  END $$;

-- Truncating a table takes a lock that would stop writers, so those that hooks fill keep their size.
CREATE TABLE IF NOT EXISTS afterword_outbox (
  lane BIGINT NOT NULL,
  id BIGINT NOT NULL DEFAULT afterword_next_id(),
  captured_at BIGINT NOT NULL DEFAULT 0,
  operation SMALLINT NOT NULL DEFAULT 0,
  origin SMALLINT NOT NULL DEFAULT 0,
  remark SMALLINT NOT NULL DEFAULT 0,
  layout BIGINT NOT NULL DEFAULT 0,
  key_hash BIGINT NOT NULL DEFAULT 0,
  line BIGINT NOT NULL DEFAULT 0,
  follows BIGINT NOT NULL DEFAULT 0,
  position BIGINT NOT NULL DEFAULT 0,
  priority INT NOT NULL DEFAULT 0,
  depth INT NOT NULL DEFAULT 0,
  job BIGINT NOT NULL DEFAULT 0,
  size BIGINT NOT NULL DEFAULT 0,
  old_image BYTEA,
  new_image BYTEA,
  PRIMARY KEY (lane, id)
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 1000, autovacuum_vacuum_cost_delay = 0, vacuum_truncate = FALSE);

CREATE TABLE IF NOT EXISTS afterword_layout (
  id BIGINT NOT NULL PRIMARY KEY,
  layout TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS afterword_capture (
  trigger_id INT NOT NULL PRIMARY KEY,
  declaration TEXT NOT NULL,
  checksum TEXT COLLATE "C" NOT NULL
);

CREATE TABLE IF NOT EXISTS afterword_trigger (
  id INT NOT NULL PRIMARY KEY,
  name TEXT COLLATE "C" NOT NULL,
  crew TEXT COLLATE "C",
  paused BOOLEAN NOT NULL DEFAULT FALSE,
  capturing BOOLEAN NOT NULL DEFAULT TRUE,
  revision BIGINT NOT NULL DEFAULT 0,
  generation BIGINT NOT NULL DEFAULT 0,
  verified_at BIGINT NOT NULL DEFAULT 0,
  drift TEXT
);

CREATE TABLE IF NOT EXISTS afterword_gap (
  trigger_id INT NOT NULL,
  began_at BIGINT NOT NULL,
  ended_at BIGINT NOT NULL,
  reason TEXT NOT NULL,
  PRIMARY KEY (trigger_id, began_at)
);

CREATE TABLE IF NOT EXISTS afterword_node (
  id TEXT COLLATE "C" NOT NULL PRIMARY KEY,
  crew TEXT COLLATE "C" NOT NULL,
  seen_at BIGINT NOT NULL
);

CREATE TABLE IF NOT EXISTS afterword_mailbox (
  lane BIGINT NOT NULL PRIMARY KEY,
  epoch BIGINT NOT NULL DEFAULT 0,
  node TEXT COLLATE "C"
);

CREATE TABLE IF NOT EXISTS afterword_progress (
  lane BIGINT NOT NULL PRIMARY KEY,
  first_open_event BIGINT NOT NULL,
  first_open_seq BIGINT NOT NULL
);

CREATE TABLE IF NOT EXISTS afterword_waiting (
  lane BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  line BIGINT NOT NULL,
  state SMALLINT NOT NULL,
  due_at BIGINT NOT NULL,
  precedence INT NOT NULL,
  live BOOLEAN NOT NULL,
  weight INT NOT NULL,
  row_key TEXT COLLATE "C" NOT NULL,
  outbox_id BIGINT NOT NULL,
  captured_at BIGINT NOT NULL,
  event BIGINT NOT NULL,
  arrived_at BIGINT NOT NULL,
  burst_at BIGINT NOT NULL,
  attempts INT NOT NULL,
  deferrals INT NOT NULL,
  revived SMALLINT NOT NULL DEFAULT 0,
  reason TEXT,
  result TEXT,
  captured BYTEA NOT NULL,
  PRIMARY KEY (lane, seq)
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 1000, autovacuum_vacuum_cost_delay = 0);

CREATE INDEX IF NOT EXISTS afterword_waiting_line ON afterword_waiting (lane, line, seq);

CREATE INDEX IF NOT EXISTS afterword_waiting_due ON afterword_waiting (lane, state, due_at);

CREATE INDEX IF NOT EXISTS afterword_waiting_precedence ON afterword_waiting (lane, state, precedence, due_at);

CREATE TABLE IF NOT EXISTS afterword_run (
  lane BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  row_key TEXT COLLATE "C" NOT NULL,
  outbox_id BIGINT NOT NULL,
  captured_at BIGINT NOT NULL,
  ended_at BIGINT NOT NULL,
  event BIGINT NOT NULL,
  operation SMALLINT NOT NULL,
  origin SMALLINT NOT NULL,
  job BIGINT NOT NULL,
  status SMALLINT NOT NULL,
  attempts INT NOT NULL,
  summary TEXT,
  written TEXT,
  PRIMARY KEY (lane, seq)
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 1000, autovacuum_vacuum_cost_delay = 0);

CREATE INDEX IF NOT EXISTS afterword_run_key ON afterword_run (row_key);

CREATE TABLE IF NOT EXISTS afterword_attempt (
  lane BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  failed_at BIGINT NOT NULL,
  attempt INT NOT NULL,
  error TEXT NOT NULL,
  PRIMARY KEY (lane, seq, failed_at, attempt)
);

CREATE TABLE IF NOT EXISTS afterword_journal (
  ordering BIGINT GENERATED BY DEFAULT AS IDENTITY,
  deleted BOOLEAN NOT NULL DEFAULT FALSE,
  persistence_id TEXT COLLATE "C" NOT NULL,
  sequence_number BIGINT NOT NULL,
  writer TEXT COLLATE "C" NOT NULL,
  write_timestamp BIGINT NOT NULL,
  adapter_manifest TEXT COLLATE "C" NOT NULL,
  event_payload BYTEA NOT NULL,
  event_ser_id INT NOT NULL,
  event_ser_manifest TEXT COLLATE "C" NOT NULL,
  meta_payload BYTEA,
  meta_ser_id INT,
  meta_ser_manifest TEXT COLLATE "C",
  PRIMARY KEY (persistence_id, sequence_number)
);

CREATE TABLE IF NOT EXISTS afterword_snapshot (
  persistence_id TEXT COLLATE "C" NOT NULL,
  sequence_number BIGINT NOT NULL,
  created BIGINT NOT NULL,
  snapshot_ser_id INT NOT NULL,
  snapshot_ser_manifest TEXT COLLATE "C" NOT NULL,
  snapshot_payload BYTEA NOT NULL,
  meta_ser_id INT,
  meta_ser_manifest TEXT COLLATE "C",
  meta_payload BYTEA,
  PRIMARY KEY (persistence_id, sequence_number)
);

CREATE TABLE IF NOT EXISTS afterword_job (
  id BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
  trigger_id INT NOT NULL,
  kind SMALLINT NOT NULL,
  dry_run BOOLEAN NOT NULL,
  state SMALLINT NOT NULL DEFAULT 0,
  request TEXT NOT NULL,
  bounds TEXT NOT NULL,
  place TEXT NOT NULL,
  step BIGINT NOT NULL DEFAULT 0,
  total BIGINT NOT NULL,
  fed BIGINT NOT NULL DEFAULT 0,
  finished BIGINT NOT NULL DEFAULT 0,
  endings TEXT,
  pruned_until BIGINT NOT NULL,
  note TEXT,
  created_at BIGINT NOT NULL,
  ended_at BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE IF NOT EXISTS afterword_difference (
  job BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  row_key TEXT COLLATE "C" NOT NULL,
  verdict SMALLINT NOT NULL,
  summary TEXT,
  changes TEXT NOT NULL,
  PRIMARY KEY (job, seq)
);

CREATE TABLE IF NOT EXISTS afterword_pruned (
  lane BIGINT NOT NULL PRIMARY KEY,
  captured_at BIGINT NOT NULL
);

CREATE TABLE IF NOT EXISTS afterword_counter (
  trigger_id INT NOT NULL,
  name TEXT COLLATE "C" NOT NULL,
  total BIGINT NOT NULL,
  changed_at BIGINT NOT NULL,
  PRIMARY KEY (trigger_id, name)
);

CREATE TABLE IF NOT EXISTS afterword_gauge (
  trigger_id INT NOT NULL,
  node TEXT COLLATE "C" NOT NULL,
  running INT NOT NULL,
  breaker_open BOOLEAN NOT NULL,
  is_manual BOOLEAN NOT NULL,
  PRIMARY KEY (trigger_id, node)
);

CREATE TABLE IF NOT EXISTS afterword_lease (
  id SMALLINT NOT NULL PRIMARY KEY,
  node TEXT COLLATE "C" NOT NULL,
  taken_at BIGINT NOT NULL
);

CREATE TABLE IF NOT EXISTS afterword_member (
  node TEXT COLLATE "C" NOT NULL PRIMARY KEY,
  incarnation BIGINT NOT NULL,
  address TEXT COLLATE "C" NOT NULL,
  joined BOOLEAN NOT NULL
);

CREATE TABLE IF NOT EXISTS afterword_handler (
  node TEXT COLLATE "C" NOT NULL,
  trigger_id INT NOT NULL,
  declaration TEXT NOT NULL,
  PRIMARY KEY (node, trigger_id)
);

CREATE TABLE IF NOT EXISTS afterword_share (
  node TEXT COLLATE "C" NOT NULL,
  name TEXT COLLATE "C" NOT NULL,
  held BIGINT NOT NULL,
  wanted BIGINT NOT NULL,
  ticket BIGINT NOT NULL,
  wanted_until BIGINT NOT NULL,
  held_until BIGINT NOT NULL,
  PRIMARY KEY (node, name)
);

CREATE TABLE IF NOT EXISTS afterword_value (
  trigger_id INT NOT NULL,
  outbox_id BIGINT NOT NULL,
  is_old BOOLEAN NOT NULL,
  position INT NOT NULL,
  key_hash BIGINT NOT NULL,
  state SMALLINT NOT NULL,
  content BYTEA,
  PRIMARY KEY (trigger_id, outbox_id, is_old, position, key_hash)
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 1000, autovacuum_vacuum_cost_delay = 0, vacuum_truncate = FALSE);

CREATE TABLE IF NOT EXISTS afterword_alert (
  lane BIGINT NOT NULL,
  id BIGINT NOT NULL,
  letters BIGINT NOT NULL,
  tries INT NOT NULL,
  due_at BIGINT NOT NULL,
  change_id TEXT COLLATE "C" NOT NULL,
  row_key TEXT COLLATE "C" NOT NULL,
  operation TEXT COLLATE "C" NOT NULL,
  reason TEXT NOT NULL,
  failed_at BIGINT NOT NULL,
  PRIMARY KEY (lane, id)
);

CREATE TABLE IF NOT EXISTS afterword_holdup (
  trigger_id INT NOT NULL,
  node TEXT COLLATE "C" NOT NULL,
  kind TEXT COLLATE "C" NOT NULL,
  cause TEXT COLLATE "C" NOT NULL,
  began_at BIGINT NOT NULL,
  noted_at BIGINT NOT NULL,
  PRIMARY KEY (trigger_id, node, kind)
);

CREATE TABLE IF NOT EXISTS afterword_call (
  lane BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  node TEXT COLLATE "C" NOT NULL,
  deaths INT NOT NULL,
  PRIMARY KEY (lane, seq)
);

CREATE TABLE IF NOT EXISTS afterword_step (
  lane BIGINT NOT NULL,
  outbox_id BIGINT NOT NULL,
  kind SMALLINT NOT NULL,
  name TEXT COLLATE "C" NOT NULL,
  seq BIGINT NOT NULL,
  captured_at BIGINT NOT NULL,
  stored_at BIGINT NOT NULL,
  content TEXT NOT NULL,
  PRIMARY KEY (lane, outbox_id, kind, name)
);

CREATE TABLE IF NOT EXISTS afterword_wake (
  lane BIGINT NOT NULL,
  outbox_id BIGINT NOT NULL,
  name TEXT COLLATE "C" NOT NULL,
  PRIMARY KEY (lane, outbox_id, name)
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 1000, autovacuum_vacuum_cost_delay = 0);

CREATE TABLE IF NOT EXISTS afterword_reference (
  digest TEXT COLLATE "C" NOT NULL PRIMARY KEY,
  lane BIGINT NOT NULL,
  outbox_id BIGINT NOT NULL,
  stored_at BIGINT NOT NULL,
  content TEXT
);

CREATE INDEX IF NOT EXISTS afterword_reference_change ON afterword_reference (lane, outbox_id, stored_at);

CREATE TABLE IF NOT EXISTS afterword_secret (
  trigger_id INT NOT NULL PRIMARY KEY,
  secret BYTEA NOT NULL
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
  members TEXT COLLATE "C" NOT NULL,
  key_hashes TEXT COLLATE "C" NOT NULL,
  content BYTEA NOT NULL,
  PRIMARY KEY (lane, seq)
);

CREATE INDEX IF NOT EXISTS afterword_pack_latest ON afterword_pack (lane, last_outbox_id);

CREATE TABLE IF NOT EXISTS afterword_owner (
  trigger_id INT NOT NULL PRIMARY KEY,
  crew TEXT COLLATE "C"
);

INSERT INTO afterword_outbox (lane, id) VALUES (0, 1) ON CONFLICT DO NOTHING;

INSERT INTO afterword_lease VALUES (1, '', 0) ON CONFLICT DO NOTHING;

-- An engine that notices a restore raises renewals, so that the others stop too. Highest_id is the
-- position at the latest start of an engine.
CREATE TABLE IF NOT EXISTS afterword_marker (
  id INT NOT NULL PRIMARY KEY,
  renewals BIGINT NOT NULL,
  highest_id BIGINT NOT NULL
);

-- What is added to positions: 0 at first. A restore fills it again, after all tables, so on a server with another
-- log the ids go on above the old ones. The gap that it leaves is for those that only the journal has.
CREATE MATERIALIZED VIEW IF NOT EXISTS afterword_origin AS
SELECT (EXTRACT(EPOCH FROM clock_timestamp()) * 1000000)::int8 AS filled_at, 
  COALESCE((((GREATEST(
    (SELECT MAX(highest_id) FROM afterword_marker),
    (SELECT MAX(id) FROM afterword_outbox WHERE lane <> 0),
    (SELECT MAX(outbox_id) FROM afterword_waiting),
    (SELECT MAX(outbox_id) FROM afterword_run),
    (SELECT MAX(last_outbox_id) FROM afterword_pack)) >> 50) + 2) << 50)
    - ((pg_current_wal_insert_lsn() - '0/0')::int8 >> 6 << 12), 0) AS shift;
