package io.afterword.core.internal.admin;

import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.install.Installer;
import io.afterword.core.internal.install.Survey;
import io.afterword.core.internal.install.Uninstaller;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore;
import io.afterword.core.internal.store.TriggerStore.Signal;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Gap;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Drops and restores a trigger's hooks. Either step can be repeated after an interruption. */
record CaptureSwitch(Stores stores, Sessions sessions, InstalledTrigger trigger) {
  private static final String REASON = "capture was switched off";

  List<Gap> gaps(Session session) throws SQLException {
    return stores.triggers().gaps(session, trigger.id()).stream().map(CaptureSwitch::view).toList();
  }

  void turnOff() {
    TriggerStore triggers = stores.triggers();
    trigger.signal(Signal.LOOK_AGAIN);
    sessions.exclusively(
        session -> {
          if (trigger.control(session).capturing()) {
            triggers.recordGap(session, trigger.id(), stores.now(session), REASON);
            triggers.markCaptureOff(session, trigger.id());
          }
          // Marked as unfinished, the installation reports no second gap when it is made again.
          session.execute(triggers.unfinishing(trigger.id()));
          new Uninstaller(stores).dropHooks(session, trigger.declaration());
        });
  }

  Optional<Gap> turnOn() {
    TriggerStore triggers = stores.triggers();
    Definition definition = trigger.definition();
    List<Gap> ended = new ArrayList<>();
    sessions.exclusively(
        session -> {
          if (!trigger.control(session).capturing()) {
            List<TriggerStore.Gap> gaps = triggers.gaps(session, trigger.id());
            long began = gaps.isEmpty() ? 0 : gaps.get(gaps.size() - 1).beganAt();
            Survey survey = Survey.of(stores, session);
            new Installer(stores, survey, definition).install(session, Capture.PATIENCE);
            TriggerStore.Gap gap = triggers.recordGap(session, trigger.id(), began, REASON);
            triggers.markCaptureOn(session, trigger.id(), gap.endedAt());
            ended.add(view(gap));
          }
        });
    return ended.stream().findFirst();
  }

  private static Gap view(TriggerStore.Gap gap) {
    return new Gap(
        Micros.instant(gap.beganAt()),
        gap.open() ? null : Micros.instant(gap.endedAt()),
        gap.reason());
  }
}
