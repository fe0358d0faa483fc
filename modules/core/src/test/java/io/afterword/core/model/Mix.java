package io.afterword.core.model;

import static java.time.Duration.ofSeconds;

import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A trigger to simulate, described both for the engine and for the reference model. */
enum Mix {
  PLAIN,
  INSERT_ONLY,
  CONDITION,
  EVENT,
  REPEATABLE_WITH_OVERWRITES,
  LEDGER,
  STRICT_LEDGER(settings -> settings.strict(true)),
  STRICT(settings -> settings.strict(true)),
  WATCHES_WHAT_IT_WRITES,
  ADDED_COLUMN,
  WIDENED_WATCH,
  CHANGED_ORDERING_KEY,
  ORDERING_KEY(settings -> settings.orderBy("NEW.g")),
  LATEST_ONLY(settings -> settings.latestOnly(true)),
  DEBOUNCE_WITH_BATCHES(
      settings -> settings.debounce(ofSeconds(3), ofSeconds(10)).batch(3, ofSeconds(1))),
  PRIORITY_WITH_A_RATE_LIMIT(settings -> settings.priority("MOD(NEW.n, 4)").rate(2, ofSeconds(1))),
  OUTAGE_WITH_EXPIRY(settings -> settings.expiry(ofSeconds(20)).attempts(1000));

  private final UnaryOperator<TriggerSettings> tuning;

  Mix() {
    this(settings -> settings);
  }

  Mix(UnaryOperator<TriggerSettings> tuning) {
    this.tuning = tuning;
  }

  /**
   * One version of the trigger.
   *
   * @param when takes the row before, which is empty for an insert, and the row after
   */
  record Version(
      Mix mix,
      Set<Operation> on,
      List<String> watch,
      List<String> captured,
      String condition,
      BiPredicate<Map<String, Long>, Map<String, Long>> when,
      List<String> overwrites,
      TriggerSettings settings) {

    Trigger<Row> trigger() {
      Trigger<Row> trigger =
          Trigger.named("sum")
              .table("items")
              .on(on.toArray(Operation[]::new))
              .when(condition)
              .repeatable(mix == REPEATABLE_WITH_OVERWRITES)
              .watch(mix == ADDED_COLUMN ? new String[] {"*"} : watch.toArray(String[]::new))
              .columns(captured.toArray(String[]::new));
      if (mix.isLedger()) {
        return trigger;
      }
      trigger =
          trigger
              .writes("x", "y")
              .overwrites(overwrites.toArray(String[]::new))
              .onDeadLetter(error -> Outcome.update("y", ReferenceModel.FAILED));
      return mix.counts() ? trigger.increments("hits") : trigger;
    }
  }

  /** Version 0 is deployed first, and each redeployment raises it by one. */
  Version version(int number) {
    List<String> watch =
        switch (this) {
          case INSERT_ONLY -> List.of();
          case WATCHES_WHAT_IT_WRITES -> List.of("a", "c", "x");
          case WIDENED_WATCH -> number == 0 ? List.of("a") : List.of("a", "c");
          case ADDED_COLUMN ->
              Stream.concat(
                      Stream.of("a", "c", "g", "n"),
                      IntStream.rangeClosed(1, number).mapToObj(i -> "added" + i))
                  .toList();
          default -> List.of("a", "c");
        };
    TriggerSettings settings =
        tuning.apply(
            TriggerSettings.defaults()
                .mailboxes(2)
                .concurrency(3)
                .attempts(2)
                .timeout(Duration.ofHours(1))
                .minBackoff(ofSeconds(2))
                .maxBackoff(ofSeconds(4))
                .batch(1, Duration.ZERO));
    if (this == CHANGED_ORDERING_KEY && number % 3 > 0) {
      settings = settings.orderBy("NEW.g + " + number);
    }
    Set<Operation> on =
        isLedger()
            ? Set.of(Operation.values())
            : watch.isEmpty()
                ? Set.of(Operation.INSERT)
                : Set.of(Operation.INSERT, Operation.UPDATE);
    return new Version(
        this,
        on,
        watch,
        this == ADDED_COLUMN ? List.of() : List.of("a", "g", "n"),
        this == EVENT
            ? "NEW.a = 1 AND (OLD.a IS NULL OR OLD.a <> 1)"
            : this == CONDITION ? "NEW.a > 0 AND NEW.g < 2" : "",
        (before, after) ->
            switch (this) {
              case EVENT -> after.get("a") == 1 && before.getOrDefault("a", 0L) != 1;
              case CONDITION -> after.get("a") > 0 && after.get("g") < 2;
              default -> true;
            },
        this == REPEATABLE_WITH_OVERWRITES ? List.of("y") : List.of(),
        settings);
  }

  boolean isLedger() {
    return this == LEDGER || this == STRICT_LEDGER;
  }

  boolean isRedeployed() {
    return this == ADDED_COLUMN || this == WIDENED_WATCH || this == CHANGED_ORDERING_KEY;
  }

  /** Whether write-backs raise the column hits, which "*" does not allow. */
  boolean counts() {
    return this != ADDED_COLUMN;
  }
}
