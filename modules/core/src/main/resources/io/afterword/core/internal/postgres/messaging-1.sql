-- The list of queues, which is made with the first of them.

CREATE TABLE IF NOT EXISTS afterword_messaging (
  version INT NOT NULL PRIMARY KEY
);

CREATE TABLE IF NOT EXISTS afterword_queues (
  name TEXT COLLATE "C" NOT NULL PRIMARY KEY,
  format TEXT COLLATE "C" NOT NULL,
  stopped BOOLEAN NOT NULL DEFAULT FALSE,
  subscribed BOOLEAN NOT NULL DEFAULT FALSE
);
