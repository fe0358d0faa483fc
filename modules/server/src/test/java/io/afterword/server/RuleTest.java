package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** The rule for results, through the file and the command line. */
class RuleTest extends ServerCase {

  /** The row is inserted and edited while no engine runs, so both come before its call. */
  private void editBeforeTheCall(String edit) {
    run();
    stop();
    insert(1);
    db.execute("UPDATE addresses SET " + edit);
    run();
    afterword("await", "geocode", "1").ok();
  }

  @Test
  void anEditedStatusStaysUnlessItIsOverwritten() {
    geocoder("status-column = state, overwrites = [lat]");

    editBeforeTheCall("state = 'cancelled', lat = 1, lon = 2");

    assertThat(db.strings("SELECT CONCAT_WS(' ', state, lat, lon) FROM addresses"))
        .containsExactly("cancelled 53.8 2");
    assertThat(afterword("timeline", "geocode", "1").ok()).contains("Kept the edit of lon, state");

    db.execute("UPDATE addresses SET lat = NULL");
    assertThat(afterword("timeline", "geocode", "1").ok())
        .contains("set the result in lat back to NULL");
  }

  @Test
  void itStaysBesideSqlToo() {
    configure(
        """
        triggers.geocode { table = addresses, status-column = state
          sql = "UPDATE addresses SET note = 'seen' WHERE id = {{id}}" }""");

    editBeforeTheCall("state = 'cancelled'");
    insert(1);

    awaitRows("addresses", "note = 'seen' AND state = IF(id = 1, 'cancelled', 'done')", 2);
  }

  @Test
  void aLedgersPassedLetterWaitsForLate() {
    db.execute("CREATE TABLE ledger (amount DOUBLE, CONSTRAINT small CHECK (amount < 50))");
    configure(
        """
        triggers.book { table = addresses, on = update, watch = [lat], status-column = state, retry.attempts = 1
          sql = "INSERT INTO ledger VALUES ({{new.lat}} - COALESCE({{old.lat}}, 0))" }""");
    run();
    insert(1);
    db.execute("UPDATE addresses SET lat = 100");
    db.execute("UPDATE addresses SET lat = 130");
    awaitRows("ledger", "amount = 30", 1);
    db.execute("ALTER TABLE ledger DROP CONSTRAINT small");

    assertThat(afterword("dead-letters", "retry", "book", "--yes").ok())
        .contains("Retried 0", "Kept 1", "--late");
    assertThat(afterword("dead-letters", "retry", "book", "--late", "--yes").ok())
        .contains("Retried 1");

    eventually(() -> assertThat(db.number("SELECT SUM(amount) FROM ledger")).isEqualTo(130));
  }
}
