-- The tables of queues and streams, which are made with the first of either.

CREATE TABLE IF NOT EXISTS afterword_messaging (
  version INT NOT NULL PRIMARY KEY
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS afterword_queues (
  name VARCHAR(30) NOT NULL PRIMARY KEY,
  format VARCHAR(20) NOT NULL,
  stopped BOOLEAN NOT NULL DEFAULT FALSE,
  subscribed BOOLEAN NOT NULL DEFAULT FALSE
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS afterword_streams (
  name VARCHAR(30) NOT NULL PRIMARY KEY,
  source VARCHAR(64) NOT NULL,
  append_only BOOLEAN NOT NULL,
  captured TEXT NOT NULL,
  checksum VARCHAR(64) NOT NULL,
  gap TEXT
) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin;
