package io.afterword.acceptance;

import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/** An application's tables, its writers and its service, ready for engines to be started on. */
public final class Scene implements AutoCloseable {
  /**
   * A stamp names a writer's transaction, and is never given out twice. The service answers with
   * the version and the stamp that it was asked about. A person's edit sets the answer to minus the
   * version. Any other update that keeps the version is a write-back, even a repeated one.
   */
  private static final List<String> SCHEMA =
      List.of(
          """
          CREATE TABLE items (
            id INT PRIMARY KEY, version INT NOT NULL, stamp INT NOT NULL, answer INT, answered INT,
            note VARCHAR(20), extra INT)
          """,
          "CREATE TABLE commits (stamp INT PRIMARY KEY)",
          "CREATE TABLE ledger (n INT AUTO_INCREMENT PRIMARY KEY, item INT, version INT, stamp INT)",
          """
          CREATE TABLE answers (
            n INT AUTO_INCREMENT PRIMARY KEY, item INT, stamp INT,
            stale BOOLEAN, edited_before BOOLEAN, edited_after BOOLEAN)
          """,
          "CREATE TABLE probes (id INT AUTO_INCREMENT PRIMARY KEY, meant_for INT, handled_by INT)",
          """
          CREATE TRIGGER log_answers AFTER UPDATE ON items FOR EACH ROW
          IF NEW.version = OLD.version
            AND (OLD.answer <=> -OLD.version OR NOT NEW.answer <=> -NEW.version) THEN
            INSERT INTO answers (item, stamp, stale, edited_before, edited_after) VALUES (
              NEW.id, NEW.answered,
              NOT (NEW.answered <=> NEW.stamp AND ABS(NEW.answer) <=> NEW.version),
              OLD.answer <=> -OLD.version, NEW.answer <=> -NEW.version);
          END IF
          """);

  /** Time for a write-back too many to show. */
  private static final Duration AFTERMATH = Duration.ofMillis(500);

  private final TestDatabase database;
  private final StandInService service;
  private final Writers writers;
  private final StallWatch stalls;

  /** Installs the triggers. The writers wait until they are allowed some changes. */
  public Scene(TestDatabase database, long seed, int items) {
    this.database = database;
    this.service = new StandInService(seed);
    SCHEMA.forEach(database::execute);
    ChaosEngine.builder(database.dataSource(), service.url()).install();
    this.writers = new Writers(database.url(), seed, items);
    this.stalls = new StallWatch(database.url());
  }

  public TestDatabase database() {
    return database;
  }

  public StandInService service() {
    return service;
  }

  public Writers writers() {
    return writers;
  }

  StallWatch stalls() {
    return stalls;
  }

  /** How many changes the engines have ended. */
  public long runs() {
    return database.runs();
  }

  /** How many changes the two triggers should have, by the application's own table. */
  public long changes() {
    return database.number(
        "SELECT SUM(IF(id MOD " + ChaosEngine.LEDGER_EVERY + " = 0, 2, 1) * version) FROM items");
  }

  /** Whether the application's tables lack a write-back. */
  boolean isOwed() {
    return Arrays.stream(Duty.values()).anyMatch(duty -> database.number(duty.owingSql) == 1);
  }

  /** A number that changes with every write-back. */
  long progress() {
    return Arrays.stream(Duty.values()).mapToLong(duty -> database.number(duty.progressSql)).sum();
  }

  /**
   * Stops the writers, waits until nothing is owed or nothing has moved for {@code patience}, and
   * audits.
   */
  public Audit finish(Duration patience) throws InterruptedException {
    writers.close();
    long progress = progress();
    long movedAt = System.nanoTime();
    while (System.nanoTime() - movedAt < (isOwed() ? patience : AFTERMATH).toNanos()) {
      Thread.sleep(200);
      long now = progress();
      movedAt = now == progress ? movedAt : System.nanoTime();
      progress = now;
    }
    stalls.close();
    return Audit.of(this);
  }

  @Override
  public void close() throws InterruptedException {
    writers.close();
    stalls.close();
    service.close();
  }
}
