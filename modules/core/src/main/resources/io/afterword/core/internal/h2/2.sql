-- The tables of the operator's controls.

-- Request, bounds and place are JSON arrays. Each step raises step, which fences a second runner.
CREATE TABLE IF NOT EXISTS afterword_job (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  trigger_id INT NOT NULL,
  kind TINYINT NOT NULL,
  dry_run BOOLEAN NOT NULL,
  state TINYINT NOT NULL DEFAULT 0,
  request VARCHAR NOT NULL,
  bounds VARCHAR NOT NULL,
  place VARCHAR NOT NULL,
  step BIGINT NOT NULL DEFAULT 0,
  total BIGINT NOT NULL,
  fed BIGINT NOT NULL DEFAULT 0,
  finished BIGINT NOT NULL DEFAULT 0,
  endings VARCHAR,
  pruned_until BIGINT NOT NULL,
  note VARCHAR,
  created_at BIGINT NOT NULL,
  ended_at BIGINT NOT NULL DEFAULT 0
);

-- What dry runs found.
CREATE TABLE IF NOT EXISTS afterword_difference (
  job BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  row_key VARCHAR(190) NOT NULL,
  verdict TINYINT NOT NULL,
  summary VARCHAR(1000),
  changes VARCHAR NOT NULL,
  PRIMARY KEY (job, seq)
);

-- The latest time of capture among the runs that retention has removed.
CREATE TABLE IF NOT EXISTS afterword_pruned (
  lane BIGINT NOT NULL PRIMARY KEY,
  captured_at BIGINT NOT NULL
);

-- Totals that every node adds to.
CREATE TABLE IF NOT EXISTS afterword_counter (
  trigger_id INT NOT NULL,
  name VARCHAR(40) NOT NULL,
  total BIGINT NOT NULL,
  changed_at BIGINT NOT NULL,
  PRIMARY KEY (trigger_id, name)
);

-- What each node is doing now. It counts while the node's lease lasts.
CREATE TABLE IF NOT EXISTS afterword_gauge (
  trigger_id INT NOT NULL,
  node VARCHAR(64) NOT NULL,
  running INT NOT NULL,
  breaker_open BOOLEAN NOT NULL,
  is_manual BOOLEAN NOT NULL,
  PRIMARY KEY (trigger_id, node)
);
