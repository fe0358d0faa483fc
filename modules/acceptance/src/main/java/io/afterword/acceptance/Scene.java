package io.afterword.acceptance;

import io.afterword.fixtures.TestDatabase;
import java.time.Duration;

/** An application's tables, its writers and its service, ready for engines to be started on. */
public final class Scene implements AutoCloseable {
  private final TestDatabase database;
  private final StandInService service;
  private final Writers writers;

  /** Installs the triggers. The writers wait until they are allowed some changes. */
  public Scene(TestDatabase database, long seed, int items) {
    this.database = database;
    this.service = new StandInService(seed);
    database.execute("CREATE TABLE items (id INT PRIMARY KEY, version INT NOT NULL, answer INT)");
    database.execute(
        "CREATE TABLE ledger (n BIGINT AUTO_INCREMENT PRIMARY KEY, item INT, version INT)");
    database.execute(
        "CREATE TABLE answers (n BIGINT AUTO_INCREMENT PRIMARY KEY, item INT, version INT, row_version INT)");
    // Writers always change the version, so any other update is a write-back, even a repeated one.
    database.execute(
        """
        CREATE TRIGGER log_answers AFTER UPDATE ON items FOR EACH ROW IF NEW.version = OLD.version THEN
          INSERT INTO answers (item, version, row_version) VALUES (NEW.id, NEW.answer, NEW.version);
        END IF
        """);
    ChaosEngine.builder(database.dataSource(), service.url()).install();
    this.writers = new Writers(database.url(), seed, items);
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

  /** How many changes the engines have ended. */
  public long runs() {
    return database.number("SELECT COUNT(*) FROM afterword_run");
  }

  /** How many changes the two triggers should have, by the application's own table. */
  public long changes() {
    return database.number(
        "SELECT SUM(IF(id MOD " + ChaosEngine.LEDGER_EVERY + " = 0, 2, 1) * version) FROM items");
  }

  /**
   * Stops the writers, waits until all has ended or nothing has for {@code patience}, and audits.
   */
  public Audit finish(Duration patience) throws InterruptedException {
    writers.close();
    long changes = changes();
    long runs = runs();
    for (long movedAt = System.nanoTime();
        runs < changes && System.nanoTime() - movedAt < patience.toNanos(); ) {
      Thread.sleep(100 + runs / 1000);
      long now = runs();
      movedAt = now > runs ? System.nanoTime() : movedAt;
      runs = now;
    }
    return Audit.of(this);
  }

  @Override
  public void close() throws InterruptedException {
    writers.close();
    service.close();
  }
}
