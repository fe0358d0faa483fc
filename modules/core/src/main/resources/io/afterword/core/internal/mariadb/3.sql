-- The cluster's lease: one row, locked by whoever decides who the members are.
CREATE TABLE IF NOT EXISTS afterword_lease (
  id TINYINT NOT NULL PRIMARY KEY,
  node VARCHAR(64) NOT NULL,
  taken_at BIGINT NOT NULL
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

INSERT IGNORE INTO afterword_lease VALUES (1, '', 0);

-- The cluster's roll. A node gets a new incarnation each time it rejoins.
CREATE TABLE IF NOT EXISTS afterword_member (
  node VARCHAR(64) NOT NULL PRIMARY KEY,
  incarnation BIGINT NOT NULL,
  address VARCHAR(300) NOT NULL,
  joined BOOLEAN NOT NULL
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

-- The declaration that each instance has of each of its triggers.
CREATE TABLE IF NOT EXISTS afterword_handler (
  node VARCHAR(64) NOT NULL,
  trigger_id INT NOT NULL,
  declaration MEDIUMTEXT NOT NULL,
  PRIMARY KEY (node, trigger_id)
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

-- Each node's part of a service's concurrency or rate.
CREATE TABLE IF NOT EXISTS afterword_share (
  node VARCHAR(64) NOT NULL,
  name VARCHAR(64) NOT NULL,
  held BIGINT NOT NULL,
  wanted BIGINT NOT NULL,
  ticket BIGINT NOT NULL,
  wanted_until BIGINT NOT NULL,
  held_until BIGINT NOT NULL,
  PRIMARY KEY (node, name)
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;
