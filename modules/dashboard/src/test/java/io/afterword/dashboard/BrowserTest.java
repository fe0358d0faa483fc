package io.afterword.dashboard;

import static io.afterword.dashboard.Shop.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.core.operations.Job;
import io.afterword.core.operations.JobRequest;
import io.afterword.core.operations.Jobs;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.messaging.ChangeStream;
import io.afterword.messaging.MessageQueue;
import io.afterword.messaging.Messaging;
import io.afterword.messaging.Subscriber;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;

class BrowserTest {
  @AutoClose private static final Browser BROWSER = new Browser();

  private final Shop shop = new Shop(MariaDbServer.shared().newDatabase());
  private final Dashboard dashboard = shop.dashboard().start();

  @AfterEach
  void stop() {
    dashboard.close();
    shop.close();
  }

  @Test
  void aFailedRowIsFoundByItsKeyAndRetriedUntilItSucceeds() {
    shop.handle(7, "bad luck");
    BROWSER.open(dashboard, "");
    BROWSER.sees("main", "shout", "Running");

    BROWSER.type("/", "7", Keys.ENTER);
    BROWSER.sees(".answer", "Failed for good after 2 attempts", "Cannot shout bad luck");
    BROWSER.sees(".timeline", "Attempt 1 failed", "Attempt 2 failed");

    shop.mended = true;
    BROWSER.type(Keys.TAB, Keys.TAB, Keys.ENTER);
    BROWSER.sees("dialog", "Retry 1 dead letter of shout?");
    BROWSER.type(Keys.ENTER);

    BROWSER.sees(".answer", "Handled");
    BROWSER.sees(".written", "Wrote loud", "BAD LUCK");
    assertThat(shop.loud(7)).isEqualTo("BAD LUCK");
    assertThat(BROWSER.errors()).isEmpty();
  }

  @Test
  void markupInAValueAnErrorOrTheAddressIsDisplayedAndNotRun() {
    String markup = "<img src=x onerror=\"window.ran=1\"><script>window.ran=1</script><b>bold</b>";
    shop.handle(1, markup);
    shop.handle(2, "bad " + markup);

    for (String page :
        List.of(
            "row?trigger=shout&key=1",
            "row?trigger=shout&key=2",
            "trigger?trigger=shout",
            "dead",
            "trigger?trigger=<b>bold</b>")) {
      BROWSER.open(dashboard, "#/" + page);

      BROWSER.sees("main", page.contains("<b>") ? "<b>bold</b>" : markup);
      assertThat(BROWSER.count("main img, main script, main b")).as(page).isZero();
      assertThat(BROWSER.driver.executeScript("return window.ran")).as(page).isNull();
    }
  }

  @Test
  void aRowOfAPausedTriggerSaysWhatItWaitsFor() {
    BROWSER.open(dashboard, "#/trigger?trigger=shout");
    BROWSER.sees("main", "No runs yet");
    BROWSER.click("Generated SQL");
    BROWSER.sees("pre", "afterword_outbox");
    BROWSER.click("Definition");
    BROWSER.sees(".facts", "notes", "loud");

    confirm("Pause");
    shop.insert(3, "patience");
    BROWSER.type("/", "3", Keys.ENTER);
    BROWSER.sees(".answer", "Waiting", "paused");
    assertThat(shop.loud(3)).isNull();

    BROWSER.click("shout");
    confirm("Resume");
    BROWSER.sees("main", "Shouted patience");
    assertThat(BROWSER.errors()).isEmpty();
  }

  @Test
  void stepsAndTheCallbackThatIsAwaitedAreShownAndStayOnADeadLetter() {
    shop.insert(4, "ask first");
    BROWSER.open(dashboard, "");
    BROWSER.sees("main", "Awaiting a callback");
    BROWSER.type("/", "4", Keys.ENTER);
    BROWSER.sees(".answer", "Waiting", "callback");
    BROWSER.sees(
        ".timeline", "Step ask finished", "<b>asked</b>", "Began to await a callback", "Times out");

    shop.engine.operations().callbacks().deliver(shop.callbackToken, "not allowed");
    BROWSER.sees(".timeline", "Got a callback", "not allowed", "Became a dead letter");
    assertThat(BROWSER.errors()).isEmpty();

    BROWSER.open(dashboard, "#/dead");
    BROWSER.sees("main", "Steps and callbacks");
    BROWSER.driver.executeScript("document.querySelector('main summary').click()");
    BROWSER.sees("main .timeline", "Step ask finished", "Got a callback");
    assertThat(BROWSER.errors()).isEmpty();
  }

  @Test
  void aRefusalIsNamedOnTheOverviewTheTriggerAndTheRow() {
    shop.insert(3, "unreachable");
    for (String page : List.of("", "#/trigger?trigger=shout", "#/row?trigger=shout&key=3")) {
      BROWSER.open(dashboard, page);
      BROWSER.sees("main", "nobody answers");
    }
    assertThat(BROWSER.errors()).isEmpty();
  }

  @Test
  void aBackfillAndADryReplayCountTheirCallsFirstAndShowTheirProgress() {
    shop.handle(1, "one");
    shop.handle(2, "two");
    shop.db.execute("UPDATE notes SET loud = 'wrong'");
    BROWSER.open(dashboard, "#/trigger?trigger=shout");

    BROWSER.click("Replay");
    BROWSER.driver.executeScript("document.querySelector('[name=dryRun]').focus()");
    BROWSER.type(Keys.SPACE, Keys.ENTER);
    BROWSER.click("Start the dry run");
    BROWSER.sees("main", "2 of 2", "wrong → ONE", "wrong → TWO");
    assertThat(shop.loud(1)).isEqualTo("wrong");

    BROWSER.click("shout");
    BROWSER.click("Backfill");
    BROWSER.click("Count the calls");
    BROWSER.sees("dialog", "Make 2 real calls?");
    BROWSER.click("Start the backfill");
    BROWSER.sees("main", "2 of 2 · 2 done");
    assertThat(BROWSER.count("progress[value='2'][max='2']")).isEqualTo(1);
    assertThat(shop.loud(1)).isEqualTo("ONE");
    assertThat(BROWSER.errors()).isEmpty();
  }

  @Test
  void deadLettersAreDiscardedByErrorAndTheRestRetriedTogether() {
    shop.handle(1, "bad apple");
    shop.handle(2, "bad apple");
    shop.handle(3, "bad egg");
    shop.mended = true;
    BROWSER.open(dashboard, "#/dead");
    BROWSER.sees("main", "Stack trace");

    confirm("Discard");
    BROWSER.sees("#toast", "Discarded 2 dead letters");
    BROWSER.click("Retry all");
    BROWSER.click("Retry");

    BROWSER.sees("main", "No dead letters");
    soon().until(() -> "BAD EGG".equals(shop.loud(3)));
    assertThat(shop.loud(1)).isNull();
  }

  @Test
  void aDriftedTriggerKeepsItsPagesAndItsRowsSayWhy() {
    shop.db.execute("ALTER TABLE notes RENAME COLUMN note TO short_note");
    soon().until(() -> !shop.engine.health().isHealthy());
    shop.db.execute("INSERT INTO notes (id) VALUES (5)");

    BROWSER.open(dashboard, "#/trigger?trigger=shout");
    BROWSER.sees("main", "Drifted", "Recent runs");
    BROWSER.type("/", "5", Keys.ENTER);

    BROWSER.sees(".answer", "drift to be repaired", "short_note");
  }

  @Test
  void thePageFollowsTheSystemsLightOrDarkTheme() {
    BROWSER.open(dashboard, "");
    List<Integer> reds = new ArrayList<>();
    for (String theme : List.of("dark", "light")) {
      BROWSER.driver.executeCdpCommand(
          "Emulation.setEmulatedMedia",
          Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", theme))));
      String background =
          BROWSER.driver.findElement(By.tagName("body")).getCssValue("background-color");
      reds.add(Integer.valueOf(background.split("\\D+")[1]));
    }

    assertThat(reds.get(0)).isLessThan(64);
    assertThat(reds.get(1)).isGreaterThan(192);
  }

  @Test
  void aJobIsCancelledFromItsPage() {
    shop.handle(1, "one");
    shop.engine.operations().triggers().pause("shout");
    Jobs jobs = shop.engine.operations().jobs();
    long job = jobs.start(JobRequest.backfill("shout")).id();
    BROWSER.open(dashboard, "#/trigger?trigger=shout");

    BROWSER.click("Cancel");
    BROWSER.click("Cancel the job");

    soon().until(() -> jobs.get(job).state() == Job.State.CANCELLED);
  }

  @Test
  void theOverviewShowsQueuesAndStreams() {
    try (Messaging messaging = Messaging.in(shop.db.dataSource())) {
      messaging
          .queues()
          .create(
              MessageQueue.named("invoices")
                  .subscriber(Subscriber.named("archive", change -> Outcome.done())));
      messaging.streams().create(ChangeStream.named("edits", "notes"));
    }
    shop.handle(1, "bad, so not written back");

    BROWSER.open(dashboard, "");

    BROWSER.sees("tr[data-id=invoices]", "invoices-archive");
    BROWSER.sees("tr[data-id=edits]", "on notes", "1");
    assertThat(BROWSER.errors()).isEmpty();
  }

  @Test
  void aReadOnlyPageAsksForItsTokenHasNoButtonsAndFitsAPhone() {
    shop.handle(1, "bad " + "long".repeat(100));
    try (Dashboard guarded = shop.dashboard().token("open-sesame").readOnly(true).start()) {
      BROWSER.open(guarded, "");
      BROWSER.sees("main", "Sign in");
      BROWSER.type("wrong", Keys.ENTER);
      BROWSER.sees("main", "not accepted");
      BROWSER.type("open-sesame", Keys.ENTER);
      BROWSER.sees("body", "Read-only", "Nodes");

      BROWSER.driver.executeCdpCommand(
          "Emulation.setDeviceMetricsOverride",
          Map.of("width", 360, "height", 700, "deviceScaleFactor", 1, "mobile", false));
      Map.of(
              "",
              "Nodes",
              "dead",
              "By error",
              "trigger?trigger=shout",
              "Recent runs",
              "row?trigger=shout&key=1",
              "Captured")
          .forEach(
              (page, text) -> {
                BROWSER.driver.get(guarded.url() + "#/" + page);
                BROWSER.sees("main", text);
                assertThat(BROWSER.count("main button")).as(page).isZero();
                assertThat(
                        (Long)
                            BROWSER.driver.executeScript(
                                "return document.documentElement.scrollWidth"))
                    .as(page)
                    .isLessThanOrEqualTo(360);
              });
    } finally {
      BROWSER.driver.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
    }
  }

  private static void confirm(String verb) {
    BROWSER.click(verb);
    BROWSER.sees("dialog", verb);
    BROWSER.click(verb);
    soon().until(() -> BROWSER.count("dialog[open]") == 0);
  }
}
