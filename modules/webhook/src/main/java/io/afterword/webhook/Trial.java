package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.afterword.Change;
import io.afterword.EncodedValue;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.TriggerHandler;
import io.afterword.core.spi.shared.Inputs;
import io.afterword.core.spi.shared.Texts;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.zip.GZIPInputStream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Runs a webhook for one change outside any engine, and prints its requests and replies with
 * secrets masked. It reads its lookups, and stores and writes nothing.
 */
public final class Trial {
  private static final int MAX_SHOWN = 20_000;
  private static final Outcome NOT_SENT = Outcome.unavailable("The request was not sent");

  private final ServiceHandler handler;
  private final DataSource database;
  private final Consumer<String> printer;
  private final TrialMask mask;

  /**
   * @param webhook a {@link Webhook} or a {@link BatchWebhook}
   * @param secrets more text to mask, besides what the webhook knows as secret
   */
  public Trial(
      TriggerHandler<Row> webhook,
      DataSource database,
      Collection<String> secrets,
      Consumer<String> printer) {
    if (!(webhook instanceof ServiceHandler given)) {
      throw new IllegalArgumentException("Only a webhook makes a request that can be tried");
    }
    this.handler = given;
    this.database = database;
    this.printer = printer;
    mask = new TrialMask(given.endpoints, secrets);
  }

  /** Prints the first request. Returns an outcome only if the change ends before it has one. */
  public Optional<Outcome> show(Change<Row> change) {
    Context context = new Context(false);
    Outcome outcome = outcome(change, context, Duration.ofMinutes(1));
    return context.printed ? Optional.empty() : Optional.of(outcome);
  }

  /**
   * Sends the requests, and prints each with its reply. It waits for no callback.
   *
   * @param timeout for each request
   */
  public Outcome call(Change<Row> change, Duration timeout) {
    return outcome(change, new Context(true), timeout.multipliedBy(handler.endpoints.size()));
  }

  private Outcome outcome(Change<Row> change, Context context, Duration timeout) {
    return handler
        .handle(change, context)
        .orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
        .exceptionally(
            failure -> {
              Throwable cause =
                  failure instanceof CompletionException
                      ? requireNonNullElse(failure.getCause(), failure)
                      : failure;
              return Outcome.retry(
                  cause instanceof TimeoutException ? "The call timed out" : Texts.describe(cause),
                  Duration.ZERO);
            })
        .join();
  }

  /** Prints the columns that an outcome would set, and the statements that it would run. */
  public void printWrites(Outcome outcome) {
    if (outcome instanceof Outcome.Update update) {
      printColumns(update.values());
    } else if (outcome instanceof Outcome.Transaction transaction) {
      printColumns(transaction.values());
      for (SqlStatement.Bound bound : ((StatementWork) transaction.work()).statements()) {
        print("Would run: " + bound.statement().template().join(i -> shown(bound.values().get(i))));
      }
    }
  }

  /** Prints text with secrets masked, and with no characters that would command a terminal. */
  public void print(String text) {
    printer.accept(Texts.cut(mask.hide(text), MAX_SHOWN).replaceAll("[\\p{Cc}&&[^\n\t]]", " "));
  }

  private void printColumns(Map<String, @Nullable Object> values) {
    values.forEach((column, value) -> print("Would set " + column + " = " + shown(value)));
  }

  private static String shown(@Nullable Object value) {
    Object plain = value instanceof EncodedValue encoded ? encoded.text() : value;
    return plain == null ? "NULL" : new String(Json.bytes(out -> Json.write(out, plain)), UTF_8);
  }

  private static String message(
      String firstLine, Iterable<Map.Entry<String, String>> headers, String body) {
    StringBuilder text = new StringBuilder(firstLine).append('\n');
    headers.forEach(
        header ->
            text.append(header.getKey())
                .append(": ")
                .append(header.getKey().equalsIgnoreCase("set-cookie") ? "***" : header.getValue())
                .append('\n'));
    return text + (body.isEmpty() ? "" : "\n" + body + "\n");
  }

  private static String bodyOf(Request request) {
    try (InputStream bytes = new ByteArrayInputStream(request.body())) {
      boolean zipped = "gzip".equals(request.headers().get("content-encoding"));
      return new String((zipped ? new GZIPInputStream(bytes) : bytes).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String bodyOf(Reply reply) {
    try {
      return reply.text();
    } catch (EarlyOutcome unreadable) {
      return "(" + unreadable.getMessage() + ")";
    }
  }

  private final class Context implements CallContext {
    private final boolean sending;
    private final Map<String, String> stored = new ConcurrentHashMap<>();
    private volatile boolean printed;

    Context(boolean sending) {
      this.sending = sending;
    }

    @Override
    public boolean sends() {
      return sending;
    }

    @Override
    public Inputs inputs(Change<Row> change) {
      return (name, query) ->
          CompletableFuture.supplyAsync(() -> stored.computeIfAbsent(name, first -> read(query)));
    }

    private String read(Inputs.Query query) {
      try (Connection connection = database.getConnection()) {
        connection.setAutoCommit(false);
        try {
          return query.read(connection);
        } finally {
          connection.rollback();
        }
      } catch (SQLException e) {
        throw new CompletionException(e);
      }
    }

    @Override
    public CompletableFuture<Reply> send(Transport transport, Request request, Caller caller) {
      String text =
          message(
              request.method() + " " + request.url() + request.target(),
              request.headers().entrySet(),
              bodyOf(request));
      mask.learn(request, text);
      print(text);
      printed = true;
      if (!sending) {
        return CompletableFuture.failedFuture(new EarlyOutcome(NOT_SENT));
      }
      return transport
          .send(request, caller)
          .thenApply(
              reply -> {
                print(message("HTTP " + reply.status(), reply.headers(), bodyOf(reply)));
                return reply;
              });
    }
  }
}
