package io.afterword.core.internal.jobs;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.delivery.ChangeValues;
import io.afterword.core.internal.guard.Candidate;
import io.afterword.core.internal.guard.ResultGuard;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.guard.StoredCandidate;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.ImageDecoder;
import io.afterword.core.internal.store.Parked.Revival;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Counts the calls that a replay would make, by the rule that the replay itself goes by. */
public final class CallCounter {
  private final Stores stores;
  private final ResultGuard guard;
  private final ImageDecoder images;

  public CallCounter(Definition definition, Stores stores) {
    this.stores = stores;
    this.guard = new ResultGuard(definition, List.of(), stores);
    this.images = new ImageDecoder(definition, stores.layouts(), false);
  }

  /** How many of these replayed changes would reach the handler. */
  public long count(Session session, List<Captured> changes) throws SQLException {
    List<Candidate> candidates = new ArrayList<>();
    for (Captured change : changes) {
      stores.layouts().load(session, change.layout());
      if (!change.kind().whenFailed()) {
        candidate(session, change).ifPresent(candidates::add);
      }
    }
    return guard.judge(session, candidates).stream()
        .filter(ruling -> ruling.standing() == Ruling.Standing.CURRENT)
        .count();
  }

  private Optional<Candidate> candidate(Session session, Captured change) throws SQLException {
    try {
      ChangeValues values = new ChangeValues(images, change);
      if (values.needsLoading()) {
        values.load(session, stores.values());
      }
      values.fingerprint();
      return Optional.of(
          new StoredCandidate(change, values.key(), values.seen(), values.lacking(), Revival.NONE));
    } catch (IllegalArgumentException undecodable) {
      return Optional.empty();
    }
  }
}
