package io.afterword.core.internal.install;

import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.dialect.ParentHooks;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.NoteStore;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.internal.store.TriggerStore.Installed;
import io.afterword.core.internal.util.Micros;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records and describes the times in which a trigger's hooks may have let changes pass. */
public record CaptureGaps(Stores stores) {
  private static final Logger LOG = LoggerFactory.getLogger(CaptureGaps.class);

  /** A trigger's gaps that no backfill has closed. While capture is off, the latest has no end. */
  public List<String> describeOpen(Session session, Definition definition) throws SQLException {
    return stores.triggers().gaps(session, definition.mailboxIds().trigger()).stream()
        .map(
            gap ->
                gap.open()
                    ? "capture has been switched off since " + Micros.instant(gap.beganAt())
                    : describe(definition, gap))
        .toList();
  }

  /** Records a gap if the hooks on parent tables missed a cascade, and says whether they did. */
  public boolean reportMisses(Session session, Definition definition) throws SQLException {
    List<Long> gaps = new ArrayList<>();
    Capture capture = stores.dialect().capture();
    capture.takeMisses(
        session,
        definition.firstName(),
        since -> {
          report(session, definition, since, ParentHooks.MISSED);
          gaps.add(since);
        });
    return !gaps.isEmpty();
  }

  /** Records a gap that ends now, for operators and for the rule for results. */
  void report(Session session, Definition definition, long since, String reason)
      throws SQLException {
    int id = definition.mailboxIds().trigger();
    session.execute(stores.notes().gap(id, NoteStore.NO_COLUMN));
    TriggerStore.Gap gap = stores.triggers().recordGap(session, id, since, reason);
    LOG.warn("Trigger {}: {}", definition.name(), describe(definition, gap));
  }

  /** Of definitions that were running, those that the hooks no longer serve, and since when. */
  static Map<Definition, Long> behind(Survey survey, List<Definition> running) {
    long lastSeen =
        survey.controls().values().stream().mapToLong(Control::verifiedAt).max().orElse(0);
    Map<Definition, Long> behind = new HashMap<>();
    for (Definition definition : running) {
      Installed installed = survey.installed(definition);
      Control control = survey.controls().get(definition.mailboxIds().trigger());
      if ((control == null || control.capturing())
          && (installed == null || !installed.declaration().serves(definition.declaration()))) {
        behind.put(definition, control == null ? lastSeen : control.verifiedAt());
      }
    }
    return behind;
  }

  void reportBehind(Session session, Map<Definition, Long> behind) throws SQLException {
    String reason = "the database went back to before this definition was installed";
    for (Map.Entry<Definition, Long> each : behind.entrySet()) {
      report(session, each.getKey(), each.getValue(), reason);
    }
  }

  private static String describe(Definition definition, TriggerStore.Gap gap) {
    return "changes from %s to %s may not have been captured, because %s; to catch up, run: afterword backfill %s"
        .formatted(
            Micros.instant(gap.beganAt()),
            Micros.instant(gap.endedAt()),
            gap.reason(),
            definition.name());
  }
}
