package io.afterword.acceptance;

/** The audited triggers, and how the application's own tables show their work. */
enum Duty {
  ANSWER(
      "answer",
      "SELECT MAX(n) FROM answers",
      "SELECT EXISTS (SELECT 1 FROM items WHERE NOT answered <=> stamp)"),
  LEDGER(
      "ledger",
      "SELECT MAX(n) FROM ledger",
      "SELECT SUM(version) > (SELECT COUNT(*) FROM ledger) FROM items WHERE id MOD "
          + ChaosEngine.LEDGER_EVERY
          + " = 0");

  final String trigger;

  /** A number that changes with every write-back. */
  final String progressSql;

  /** 1 if write-backs are still owed. */
  final String owingSql;

  Duty(String trigger, String progressSql, String owingSql) {
    this.trigger = trigger;
    this.progressSql = progressSql;
    this.owingSql = owingSql;
  }
}
