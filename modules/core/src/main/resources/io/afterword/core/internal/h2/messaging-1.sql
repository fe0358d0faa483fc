-- The same tables as MariaDB's.

CREATE TABLE IF NOT EXISTS afterword_messaging (
  version INT NOT NULL PRIMARY KEY
);

CREATE TABLE IF NOT EXISTS afterword_queues (
  name VARCHAR(30) NOT NULL PRIMARY KEY,
  format VARCHAR(20) NOT NULL,
  stopped BOOLEAN NOT NULL DEFAULT FALSE,
  subscribed BOOLEAN NOT NULL DEFAULT FALSE
);

CREATE TABLE IF NOT EXISTS afterword_streams (
  name VARCHAR(30) NOT NULL PRIMARY KEY,
  source VARCHAR(64) NOT NULL,
  append_only BOOLEAN NOT NULL,
  captured TEXT NOT NULL,
  checksum VARCHAR(64) NOT NULL,
  gap TEXT
);
