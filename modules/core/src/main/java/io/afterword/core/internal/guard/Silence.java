package io.afterword.core.internal.guard;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Finds out in one statement that the outbox has nothing new on a few changes' keys, as is usual.
 * That spares reading their notes and searching for inserts. It is first asked after the rows are
 * read.
 */
final class Silence {
  private static final int FEW = 10;

  private final Definition definition;
  private final Stores stores;
  private final List<? extends Candidate> candidates;
  private final OptionalLong insertsAbove;
  private @Nullable Boolean holds;

  /** Without an id to search above, it asks nothing and never holds. */
  Silence(
      Definition definition,
      Stores stores,
      List<? extends Candidate> candidates,
      OptionalLong insertsAbove) {
    this.definition = definition;
    this.stores = stores;
    this.candidates = candidates;
    this.insertsAbove = insertsAbove;
  }

  boolean holds(Session session) throws SQLException {
    if (holds == null) {
      holds =
          insertsAbove.isPresent()
              && candidates.size() <= FEW
              && stores
                  .outbox()
                  .isSilentOn(
                      session,
                      definition.mailboxIds(),
                      candidates.stream().map(each -> each.change().keyHash()).collect(toSet()),
                      candidates.stream().mapToLong(each -> each.change().place()).min().orElse(0),
                      insertsAbove.getAsLong());
    }
    return holds;
  }
}
