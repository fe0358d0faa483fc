package io.afterword.core.internal.jobs;

import static java.util.Objects.requireNonNull;

import io.afterword.Row;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.delivery.Owner;
import io.afterword.core.internal.delivery.Pipeline;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.dialect.TableRows;
import io.afterword.core.internal.guard.ResultGuard;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.mailbox.RunningTrigger;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.store.PendingChanges.Open;
import io.afterword.core.internal.store.StoredJob;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.internal.writeback.Ending;
import io.afterword.core.internal.writeback.Verdict.Ended;
import io.afterword.core.internal.writeback.Verdict.Withheld;
import io.afterword.core.operations.Difference;
import io.afterword.core.operations.Difference.ColumnChange;
import io.afterword.core.operations.Difference.Verdict;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A dry run. Its changes go through the trigger's gate to the handler, past the mailboxes, and
 * their outcomes are compared with the rows.
 */
final class DryRun extends RunningJob {
  /** Ids above all real ones give its calls idempotency keys of their own. */
  private static final long FIRST_ID = 1L << 61;

  private static final Duration PAUSE = Duration.ofMillis(5);
  private static final Duration SHUT_PAUSE = Duration.ofMillis(100);
  private static final int MAX_VALUE = 1000;

  private final TableRows rows;
  private final Clock clock;
  private @Nullable Round round;

  /** A change that has come back; with no ending if it was put off, or not called. */
  private record Answer(Delivery delivery, @Nullable Ending ending) {
    boolean isUncalled() {
      return ending == null && delivery.fate() == Delivery.Fate.RETURNED;
    }
  }

  /** One slice on its way. The changes of one order group are called one at a time. */
  private static final class Round {
    final JobSource.Slice slice;
    final Pipeline<?> pipeline;
    final Queue<Answer> returned = new ConcurrentLinkedQueue<>();
    final Owner owner =
        Owner.dryRun(
            (delivery, ending) -> returned.add(new Answer(delivery, ending)),
            back -> back.forEach(delivery -> returned.add(new Answer(delivery, null))));
    final Map<Long, Queue<Delivery>> orderGroups = new LinkedHashMap<>();
    final Map<Long, Difference> found = new TreeMap<>();

    Round(JobSource.Slice slice, Pipeline<?> pipeline) {
      this.slice = slice;
      this.pipeline = pipeline;
    }
  }

  DryRun(Stores stores, Clock clock, RunningTrigger runtime, StoredJob job) {
    super(stores, runtime, job);
    this.rows = stores.dialect().rows(definition.capturingWrites());
    this.clock = clock;
  }

  @Override
  Optional<Duration> step() throws SQLException {
    Pipeline<?> pipeline = runtime.mailboxGroup().map(MailboxGroup::pipeline).orElse(null);
    Round current = round;
    if (pipeline == null
        || !runtime.isOpen()
        || (current != null && (current.pipeline != pipeline || !collect(current)))) {
      abandon();
      return Optional.of(SHUT_PAUSE);
    } else if (current == null && isExhausted()) {
      return complete();
    } else if (current == null) {
      Round next = database.transaction(session -> nextRound(session, pipeline));
      round = next;
      pipeline.submit(next.orderGroups.values().stream().map(Queue::remove).toList());
      return Optional.of(Duration.ZERO);
    } else if (current.found.size() < current.slice.changes().size()) {
      return Optional.of(PAUSE);
    }
    round = null;
    long first = fed() + 1;
    List<Difference> found = List.copyOf(current.found.values());
    Database.Task store = session -> jobs.insertDifferences(session, job.id(), first, found);
    return commit(current.slice, fed() + found.size(), store);
  }

  @Override
  void abandon() {
    Round current = round;
    round = null;
    if (current != null) {
      current.owner.abandon();
      current.pipeline.recall();
    }
  }

  private Round nextRound(Session session, Pipeline<?> pipeline) throws SQLException {
    long position = stores.outbox().end(session);
    Round made = new Round(read(session, Math.min(2000, 4 * capacity())), pipeline);
    long seq = fed();
    for (Captured change : made.slice.changes()) {
      stores.layouts().load(session, change.layout());
      Captured numbered = change.withId(FIRST_ID + ++seq, change.capturedAt());
      Open open = new Open(0, seq, Micros.now(clock) - change.capturedAt(), numbered);
      Delivery delivery = new Delivery(made.owner, open);
      if (!change.isScanned()) {
        delivery.countEditsAfter(position);
      }
      made.orderGroups
          .computeIfAbsent(change.orderGroup(), orderGroup -> new ArrayDeque<>())
          .add(delivery);
    }
    return made;
  }

  /** Judges what has come back, and sends what waited behind it; false if one was not called. */
  private boolean collect(Round current) throws SQLException {
    List<Answer> back =
        Stream.generate(current.returned::poll).takeWhile(Objects::nonNull).toList();
    if (back.isEmpty()) {
      return true;
    } else if (back.stream().anyMatch(Answer::isUncalled)) {
      return false;
    }
    ResultGuard guard = current.pipeline.guard();
    database.run(
        session -> {
          for (Answer each : back) {
            current.found.put(each.delivery().seq(), judge(session, guard, each));
          }
        });
    Stream<Queue<Delivery>> behind =
        back.stream().map(each -> current.orderGroups.get(each.delivery().orderGroup()));
    current.pipeline.submit(behind.map(Queue::poll).filter(Objects::nonNull).toList());
    return true;
  }

  /** What a write-back would do with the ending. */
  private Difference judge(Session session, ResultGuard guard, Answer answer) throws SQLException {
    Delivery delivery = answer.delivery();
    Ending ending = answer.ending();
    String key = delivery.key().text();
    if (ending == null) {
      return new Difference(key, Verdict.FAILED, List.of(), delivery.reason());
    }
    Ruling ruling =
        ending.needsRuling(delivery) ? guard.judge(session, List.of(delivery)).get(0) : null;
    var verdict = ending.under(ruling, delivery, definition.declaration());
    if (verdict instanceof Withheld withheld) {
      return new Difference(key, Verdict.FAILED, List.of(), withheld.reason());
    }
    Ended ended = (Ended) verdict; // Only a ruling under lock finds a row blocked.
    Result update = ended.update();
    List<ColumnChange> columns = List.of();
    Verdict found;
    if (ended.status() != RunStatus.DONE) {
      found = ended.status() == RunStatus.DEAD ? Verdict.FAILED : Verdict.SUPERSEDED;
    } else if (ending instanceof Ending.Transaction) {
      found = Verdict.TRANSACTION;
    } else if (update == null) {
      found = Verdict.UNCHANGED;
    } else {
      Optional<Row> row = rows.read(session, requireNonNull(ruling).key(), null);
      Result written =
          update.only(column -> !column.equalsIgnoreCase(definition.declaration().counter()));
      columns = row.map(current -> compare(current, written)).orElse(List.of());
      Verdict compared = columns.isEmpty() ? Verdict.UNCHANGED : Verdict.CHANGED;
      found = row.isEmpty() ? Verdict.SUPERSEDED : compared;
    }
    return new Difference(key, found, columns, ending.summary());
  }

  private List<ColumnChange> compare(Row row, Result result) {
    List<ColumnChange> changes = new ArrayList<>();
    for (int i = 0; i < result.columns().size(); i++) {
      Column column = definition.table().column(result.columns().get(i)).orElseThrow();
      Object current = row.get(column.name());
      Object proposed = column.kind().decode(result.values().get(i));
      if (!Objects.deepEquals(current, proposed)) {
        changes.add(new ColumnChange(column.name(), text(current), text(proposed)));
      }
    }
    return changes;
  }

  private static @Nullable String text(@Nullable Object value) {
    if (value instanceof byte[] bytes) {
      return text(HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, MAX_VALUE)));
    } else if (value instanceof float[] vector) {
      return text(Arrays.toString(vector));
    }
    return value == null ? null : Texts.cut(value.toString(), MAX_VALUE);
  }
}
