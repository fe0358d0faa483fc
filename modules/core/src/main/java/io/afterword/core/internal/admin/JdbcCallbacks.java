package io.afterword.core.internal.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.StepNames;
import io.afterword.core.AfterwordException;
import io.afterword.core.internal.change.CallbackToken;
import io.afterword.core.internal.change.StepLog;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mailbox.ChangeSource.Receipt;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.PendingChanges;
import io.afterword.core.internal.store.ReferenceStore;
import io.afterword.core.internal.store.StepStore;
import io.afterword.core.internal.store.StepStore.Address;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Callbacks;
import io.afterword.core.operations.StepEntry;
import io.afterword.core.operations.StepEntry.Kind;
import io.afterword.core.spi.shared.Texts;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.util.List;

/**
 * Stores callbacks. It only inserts, so a caller's open transaction holds no lock that an engine
 * needs. The change's mailbox does the rest.
 */
record JdbcCallbacks(Stores stores, Sessions sessions, Clock clock) implements Callbacks {
  @Override
  public boolean isGenuine(String token) {
    return CallbackToken.claimedBy(token)
        .filter(claim -> sessions.read(session -> isSigned(session, claim, token)))
        .isPresent();
  }

  @Override
  public Receipt deliver(String token, String body) {
    checkSize(body);
    return CallbackToken.claimedBy(token)
        .map(claim -> sessions.transaction(session -> deliver(session, claim, token, body)))
        .orElse(Receipt.UNKNOWN);
  }

  @Override
  public Receipt deliver(Connection connection, String token, String body) {
    checkSize(body);
    CallbackToken claim = CallbackToken.claimedBy(token).orElse(null);
    if (claim == null) {
      return Receipt.UNKNOWN;
    }
    try {
      if (connection.getAutoCommit()) {
        throw new IllegalArgumentException(
            "The connection is in no transaction; begin one, or call deliver without a connection");
      }
      Session callers = new Session(connection);
      if (!isSigned(callers, claim, token)) {
        return Receipt.UNKNOWN;
      }
      Receipt receipt = deliver(callers, claim, body);
      // The caller's snapshot may be older than the change.
      return receipt == Receipt.UNKNOWN
              && sessions.read(session -> pending(claim.trigger()).includes(session, claim))
          ? store(callers, address(claim), claim.name(), body)
          : receipt;
    } catch (SQLException e) {
      throw new AfterwordException("The callback cannot be stored: " + e.getMessage(), e);
    }
  }

  @Override
  public Receipt deliverByReference(String trigger, String name, String reference, String body) {
    checkSize(body);
    int id = sessions.trigger(trigger).id();
    String digest = ReferenceStore.digest(id, StepNames.checked(name), reference);
    return sessions.transaction(session -> deliverByReference(session, id, digest, name, body));
  }

  private Receipt deliverByReference(
      Session session, int trigger, String digest, String name, String body) throws SQLException {
    ReferenceStore references = stores.references();
    ReferenceStore.Link link = references.find(session, List.of(digest)).get(digest);
    if (link == null) {
      return isInserted(
              session,
              same -> references.insertEarly(same, trigger, digest, Micros.now(clock), body))
          ? Receipt.ACCEPTED
          : deliverByReference(session, trigger, digest, name, body);
    } else if (link.early() != null) {
      return Receipt.REPEAT;
    }
    Address change =
        stores.steps().address(session, link.mailboxId(), link.outboxId()).orElse(null);
    if (change == null) {
      return Receipt.UNKNOWN;
    }
    return pending(trigger).includes(session, change)
        ? store(session, change, name, body)
        : afterTheEnd(session, change, name, body);
  }

  private Receipt deliver(Session session, CallbackToken claim, String token, String body)
      throws SQLException {
    return isSigned(session, claim, token) ? deliver(session, claim, body) : Receipt.UNKNOWN;
  }

  private Receipt deliver(Session session, CallbackToken token, String body) throws SQLException {
    return pending(token.trigger()).includes(session, token)
        ? store(session, address(token), token.name(), body)
        : afterTheEnd(session, address(token), token.name(), body);
  }

  private boolean isSigned(Session session, CallbackToken claim, String token) throws SQLException {
    return stores
        .secrets()
        .find(session, claim.trigger())
        .filter(secret -> claim.isSignedAs(token, secret))
        .isPresent();
  }

  private Receipt store(Session session, Address change, String name, String body)
      throws SQLException {
    StepEntry entry = new StepEntry(Kind.CALLBACK, name, clock.instant(), body);
    List<StepStore.Addition> addition = List.of(new StepStore.Addition(change, entry));
    if (!isInserted(session, same -> stores.steps().insert(same, addition))) {
      return Receipt.REPEAT;
    }
    stores.wakes().insert(session, change, name);
    return Receipt.ACCEPTED;
  }

  /** A callback that its change has gone on without is kept for the timeline. */
  private Receipt afterTheEnd(Session session, Address change, String name, String body)
      throws SQLException {
    if (stores.steps().find(session, change, Kind.TIMEOUT, name).isPresent()) {
      store(session, change, name, Texts.cut(body, StepLog.KEPT_CHARS));
      return Receipt.UNKNOWN;
    }
    return stores.steps().find(session, change, Kind.CALLBACK, name).isPresent()
        ? Receipt.REPEAT
        : Receipt.UNKNOWN;
  }

  /** A change is looked for in its own mailbox alone, so their number does not matter. */
  private PendingChanges pending(int trigger) {
    return stores.pending(new MailboxIds(trigger, 1));
  }

  private static Address address(CallbackToken token) {
    return new Address(token.mailboxId(), token.outboxId(), 0, token.capturedAt());
  }

  /** False if the primary key is taken. */
  private boolean isInserted(Session session, Database.Task insert) throws SQLException {
    try {
      return stores
          .dialect()
          .recoverably(
              session,
              same -> {
                insert.run(same);
                return true;
              });
    } catch (SQLException e) {
      if (!String.valueOf(e.getSQLState()).startsWith("23")) {
        throw e;
      }
      return false;
    }
  }

  private static void checkSize(String body) {
    if (body.length() > MAX_BYTES || body.getBytes(UTF_8).length > MAX_BYTES) {
      throw new IllegalArgumentException(
          "A callback's body may have at most " + MAX_BYTES + " bytes");
    }
  }
}
