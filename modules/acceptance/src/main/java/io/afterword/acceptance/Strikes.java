package io.afterword.acceptance;

import io.afterword.acceptance.StandInService.Manner;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.util.EnumMap;
import java.util.Map;

/** Carries out the faults, each while the engine has work. Those with two forms alternate. */
final class Strikes {
  /** People edit a little all the time, so that edits meet every other fault. */
  private static final double USUAL_EDIT_RATE = 0.02;

  /** Together they are larger than an instance's heap. */
  private static final int HUGE_REPLIES = 50;

  private static final int INTERIM_REPLIES = 300;

  private final Scene scene;
  private final TestDatabase db;
  private final Bank bank;
  private final StandInService service;
  private final Servers servers;
  private final Instances instances;
  private final Pace pace;
  private final Map<Fault, Integer> turns = new EnumMap<>(Fault.class);

  Strikes(Scene scene, Bank bank, Servers servers, Instances instances, Pace pace) {
    this.scene = scene;
    this.bank = bank;
    this.db = scene.database();
    this.service = scene.service();
    this.servers = servers;
    this.instances = instances;
    this.pace = pace;
    scene.writers().expectDatabaseKills();
    scene.writers().edit(USUAL_EDIT_RATE);
  }

  void strike(Fault fault) throws InterruptedException {
    boolean firstForm = turns.merge(fault, 1, Integer::sum) % 2 == 1;
    switch (fault) {
      case KILL_ENGINE -> underLoad(this::killEngine);
      case KILL_DATABASE -> underLoad(servers::crash);
      case CUT_CONNECTIONS -> underLoad(servers.engineProxy()::cut);
      case LOSE_COMMIT_REPLY -> cutAt("INSERT INTO afterword_(run|pack).*COMMIT", true);
      case CUT_BEFORE_COMMIT -> cutAt("DELETE t FROM.*COMMIT", false);
      case LOSE_JOURNAL_WRITE -> cutAt("insert into `afterword_journal`.*autocommit=1", true);
      case FAIL_OVER -> failOver(firstForm);
      case RESTORE_DUMP -> restoreDump(firstForm);
      case DEPLOY -> deploy(firstForm);
      case WITHDRAW_DEPLOYMENT -> withdrawDeployment(firstForm);
      case ALTER_TABLE -> alterTable(firstForm);
      case EDIT_RESULTS -> editResults();
      case REFUSE_ROWS -> refuseRows();
      case STALL_SERVICE -> stallService();
      case INTERIM_REPLIES -> reply(Manner.INTERIM, INTERIM_REPLIES);
      case HUGE_REPLIES -> reply(Manner.HUGE, HUGE_REPLIES);
    }
  }

  private void underLoad(Runnable blow) throws InterruptedException {
    pace.writeRest();
    pace.awaitCalls();
    blow.run();
  }

  private void killEngine() {
    Instance instance = instances.only();
    instances.kill(instance);
    instances.start(instance.release());
  }

  private void cutAt(String request, boolean deliver) throws InterruptedException {
    pace.writeRest();
    pace.awaitCalls();
    pace.await("the request " + request, servers.engineProxy().cutAt(request, deliver)::isDone);
  }

  private void failOver(boolean quietAfterwards) throws InterruptedException {
    bank.databaseMayGoBack();
    MariaDbServer replica = servers.addReplica();
    pace.writeHalf();
    pace.awaitCalls();
    servers.stopReplicating(replica);
    pace.writeRest();
    pace.awaitNewCall();
    servers.failOverTo(replica);
    afterStepBack(quietAfterwards);
  }

  /** The application is down for the restore, as its tables are; the engine is left running. */
  private void restoreDump(boolean quietAfterwards) throws InterruptedException {
    pace.writeHalf();
    pace.awaitCalls();
    bank.databaseMayGoBack();
    String dump = servers.dump();
    pace.writeRest();
    pace.awaitNewCall();
    scene.writers().halt();
    servers.restore(dump);
    afterStepBack(quietAfterwards);
  }

  /** New changes either come at once and take the lost ones' places, or do not come to help. */
  private void afterStepBack(boolean quiet) throws InterruptedException {
    scene.writers().halt();
    bank.databaseIsSafe();
    scene.writers().recount(db.number("SELECT SUM(version) FROM items"));
    if (quiet) {
      pace.awaitWriteBacks("the write-backs that the database had lost");
    }
  }

  /** Goes from release 1 to 2, or back. */
  private void deploy(boolean restartOldMidway) throws InterruptedException {
    Instance old = instances.only();
    pace.writeHalf();
    instances.start(3 - old.release());
    if (restartOldMidway) {
      instances.stop(old);
      old = instances.start(old.release());
    }
    pace.writeRest();
    pace.awaitCalls();
    instances.stop(old);
    awaitOwnHooks();
  }

  private void withdrawDeployment(boolean gently) throws InterruptedException {
    pace.writeHalf();
    Instance withdrawn = instances.start(3 - instances.only().release());
    pace.writeRest();
    pace.awaitCalls();
    if (gently) {
      instances.stop(withdrawn);
    } else {
      instances.kill(withdrawn);
    }
    awaitOwnHooks();
  }

  private void awaitOwnHooks() throws InterruptedException {
    int release = instances.only().release();
    long before = db.number("SELECT MAX(id) FROM probes");
    pace.await(
        "the hooks of release " + release,
        () -> {
          db.execute("INSERT INTO probes (meant_for) VALUES (?)", release);
          return db.number("SELECT COUNT(handled_by) FROM probes WHERE id > ?", before) > 0;
        });
  }

  /** Changes are captured before, between and after the statements, and handled during them. */
  private void alterTable(boolean widen) throws InterruptedException {
    service.adopt(Manner.STALLING, Integer.MAX_VALUE);
    pace.writeHalf();
    pace.await("a backlog", () -> service.affected() > 0);
    db.execute("ALTER TABLE items " + (widen ? "ADD spare INT AFTER id" : "DROP spare"));
    db.execute("ALTER TABLE items RENAME COLUMN note TO remark");
    long committed = scene.writers().committed();
    pace.await(
        "a write, and a report of the missing column",
        () ->
            scene.writers().committed() > committed
                && instances.reports().stream().anyMatch(report -> report.contains("note")));
    service.recover();
    pace.writeRest();
    db.execute("ALTER TABLE items RENAME COLUMN remark TO note");
    db.execute(
        "ALTER TABLE items MODIFY version %1$s NOT NULL, MODIFY answer %1$s"
            .formatted(widen ? "BIGINT" : "INT"));
  }

  private void editResults() throws InterruptedException {
    long before = db.number(Duty.ANSWER.progressSql);
    scene.writers().edit(1);
    pace.writeRest();
    pace.awaitCalls();
    pace.await(
        "a result that meets an edit",
        () -> db.number("SELECT COUNT(*) FROM answers WHERE edited_before AND n > ?", before) > 0);
    scene.writers().edit(USUAL_EDIT_RATE);
  }

  /** The other rows must all get their answers meanwhile. */
  private void refuseRows() throws InterruptedException {
    awaitHealth();
    service.adopt(Manner.REFUSING, Integer.MAX_VALUE);
    pace.writeRest();
    pace.awaitCalls();
    pace.await("a refusal", () -> service.affected() > 0);
    String owed = "SELECT COUNT(*) FROM items WHERE NOT answered <=> stamp AND id MOD ? > 0";
    pace.awaitQuietly(
        "the rows that are not refused", () -> db.number(owed, StandInService.REFUSED_EVERY) == 0);
    awaitVerdictOnStall();
    service.recover();
  }

  private void stallService() throws InterruptedException {
    awaitHealth();
    service.adopt(Manner.STALLING, Integer.MAX_VALUE);
    pace.writeRest();
    pace.await("a call to time out", () -> service.abandoned() > 0);
    awaitVerdictOnStall();
    service.recover();
  }

  /** So that no earlier fault's report passes for one of the next. */
  private void awaitHealth() throws InterruptedException {
    pace.await("health to recover", () -> instances.reports().isEmpty());
  }

  private void awaitVerdictOnStall() throws InterruptedException {
    long verdicts = scene.stalls().verdicts();
    pace.awaitQuietly("a stall to be seen", () -> scene.stalls().verdicts() > verdicts);
  }

  private void reply(Manner manner, int calls) throws InterruptedException {
    pace.writeRest();
    service.adopt(manner, calls);
    pace.await("calls", () -> service.affected() == calls);
    pace.awaitWriteBacks("the write-backs of those replies");
  }
}
