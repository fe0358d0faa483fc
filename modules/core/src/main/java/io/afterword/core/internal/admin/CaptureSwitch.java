package io.afterword.core.internal.admin;

import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.install.Installer;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Gap;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Drops and restores a trigger's hooks. Either step can be repeated after an interruption. */
public record CaptureSwitch(Desk desk, Declaration declaration) {
  private static final String REASON = "capture was switched off";
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  /** While capture is off, the latest gap has no end. */
  static List<Gap> gaps(Session session, Stores stores, Control control) throws SQLException {
    List<TriggerStore.Gap> stored = stores.triggers().gaps(session, control.id());
    List<Gap> gaps = new ArrayList<>();
    for (TriggerStore.Gap gap : stored) {
      boolean open = !control.capturing() && gaps.size() == stored.size() - 1;
      gaps.add(
          new Gap(
              Micros.instant(gap.beganAt()),
              open ? null : Micros.instant(gap.endedAt()),
              gap.reason()));
    }
    return gaps;
  }

  void turnOff() {
    desk.signal(declaration, "revision = revision + 1");
    exclusively(
        session -> {
          if (isCapturing(session)) {
            desk.stores().triggers().recordGap(session, id(), desk.databaseNow(session), REASON);
            session.update("UPDATE afterword_trigger SET capturing = FALSE WHERE id = ?", id());
          }
          // Marked as unfinished, the installation reports no second gap when it is made again.
          session.update("UPDATE afterword_capture SET checksum = '' WHERE trigger_id = ?", id());
          installer().dropHooks(session, declaration);
        });
  }

  Optional<Gap> turnOn() {
    Definition definition = desk.definition(declaration);
    List<Gap> ended = new ArrayList<>();
    exclusively(
        session -> {
          if (!isCapturing(session)) {
            long began =
                session.number(
                    "SELECT MAX(began_at) FROM afterword_gap WHERE trigger_id = ?", id());
            installer().install(session, installer().survey(session), definition);
            long now = desk.stores().triggers().recordGap(session, id(), began, REASON).endedAt();
            session.update(
                "UPDATE afterword_trigger SET capturing = TRUE, verified_at = ? WHERE id = ?",
                now,
                id());
            ended.add(new Gap(Micros.instant(began), Micros.instant(now), REASON));
          }
        });
    return ended.stream().findFirst();
  }

  private boolean isCapturing(Session session) throws SQLException {
    return Desk.control(declaration, desk.stores().triggers().controls(session)).capturing();
  }

  private int id() {
    return declaration.mailboxIds().trigger();
  }

  private Installer installer() {
    return new Installer(desk.stores(), PATIENCE);
  }

  private void exclusively(Database.Task task) {
    try {
      desk.stores().database().exclusively(task);
    } catch (SQLException e) {
      throw desk.explain(e);
    }
  }
}
