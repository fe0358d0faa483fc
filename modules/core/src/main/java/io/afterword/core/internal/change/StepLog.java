package io.afterword.core.internal.change;

import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.StepEntry;
import io.afterword.core.operations.StepEntry.Kind;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** What has been stored for one change on its way to a result. It is immutable. */
public record StepLog(List<StepEntry> entries) {
  public static final StepLog EMPTY = new StepLog(List.of());

  /** The lookup that holds the row of a change that has no values of its own. */
  public static final String ROW = "(row)";

  /** How much of each content a change keeps once it has ended. */
  public static final int KEPT_CHARS = 200;

  /** What the objects around a content take, roughly. */
  public static final int ENTRY_BYTES = 150;

  public Optional<String> content(Kind kind, String name) {
    return entries.stream()
        .filter(entry -> entry.kind() == kind && entry.name().equals(name))
        .map(StepEntry::content)
        .findAny();
  }

  /** A callback that came too late is not shown, since the handler may have gone on without it. */
  public Optional<String> callback(String name) {
    return hasTimedOut(name) ? Optional.empty() : content(Kind.CALLBACK, name);
  }

  public boolean hasTimedOut(String name) {
    return content(Kind.TIMEOUT, name).isPresent();
  }

  /** Whether nothing has been stored by a call since a wait has run out. */
  public boolean endsWithTimeout() {
    return entries.stream()
        .filter(entry -> entry.kind() != Kind.CALLBACK)
        .max(Comparator.comparing(StepEntry::storedAt))
        .filter(entry -> entry.kind() == Kind.TIMEOUT)
        .isPresent();
  }

  /** When the wait for a callback ends, if it has begun. */
  public Optional<Long> deadline(String name) {
    return content(Kind.WAIT, name).map(Instant::parse).map(Micros::of);
  }

  /** The waits whose time is up, and of which that is not yet stored. */
  public List<String> overdue(long now) {
    return entries.stream()
        .filter(entry -> entry.kind() == Kind.WAIT)
        .map(StepEntry::name)
        .filter(name -> !hasTimedOut(name) && callback(name).isEmpty())
        .filter(name -> deadline(name).orElseThrow() <= now)
        .toList();
  }

  /** Whether its handler has done a part of its work, which must then be finished. */
  public boolean hasBegun() {
    return !isEmpty() && entries.stream().anyMatch(entry -> entry.kind() != Kind.LOOKUP);
  }

  public List<String> stepNames() {
    return isEmpty()
        ? List.of()
        : entries.stream().filter(entry -> entry.kind() == Kind.STEP).map(StepEntry::name).toList();
  }

  public boolean isEmpty() {
    return entries.isEmpty();
  }

  public boolean hasLongContent() {
    return !isEmpty() && entries.stream().anyMatch(entry -> entry.content().length() > KEPT_CHARS);
  }

  public int weight() {
    return entries.stream().mapToInt(entry -> ENTRY_BYTES + entry.content().length()).sum();
  }

  /** An entry to add. Its time is later than the others', even by a clock that stands still. */
  public StepEntry next(Kind kind, String name, String content, long now) {
    long at = now;
    for (StepEntry entry : entries) {
      at = Math.max(at, Micros.of(entry.storedAt()) + 1);
    }
    return new StepEntry(kind, name, Micros.instant(at), content);
  }

  public StepLog with(StepEntry entry) {
    List<StepEntry> more = new ArrayList<>(entries);
    more.add(entry);
    return new StepLog(more);
  }
}
