package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Deque;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;
import tools.jackson.databind.JsonNode;

class OperatingTest extends ServerCase {
  @Test
  void statusWorksFromAUrlAloneAndNeedsNoServiceSecrets() {
    geocoder("");
    assertThat(afterword("status").refused(1)).contains("not installed");
    afterword("install").ok();
    insert(3);
    environment.remove("SERVICE");

    assertThat(afterword("status").ok()).containsPattern("geocode +addresses +no-engine +3 ");
    JsonNode status = json("status", "geocode", "--url", url(), "--user", "root").get(0);
    assertThat(status.get("pending").asInt()).isEqualTo(3);
    assertThat(status.get("state").asString()).isEqualTo("no_engine");
    assertThat(status.get("oldestPending").isNumber()).isTrue();
    assertThat(afterword("describe", "geocode").ok()).containsPattern("watch: +street, city");
    assertThat(afterword("describe", "geocode", "--sql").ok()).contains("TRIGGER");
    assertThat(afterword("nodes").ok()).contains("No engine");
    assertThat(afterword("pause", "geocod").refused(1)).contains("geocode");
    assertThat(afterword("await", "geocode", "1", "--timeout", "10ms").refused(1))
        .contains("Still pending");
  }

  @Test
  void aPausedTriggersMistakenChangesCanBeDiscardedAfterAQuestion() {
    geocoder("");
    run();
    afterword("pause", "geocode").ok();
    insert(3);
    assertThat(afterword("timeline", "geocode", "1").ok()).contains("pause", "1 Main St");

    assertThat(afterword("discard-pending", "geocode").refused(4)).contains("3 pending changes");
    assertThat(afterword("discard-pending", "geocode", "--to", "1h").ok()).contains("Discarded 0");
    assertThat(afterword("discard-pending", "geocode", "--from", "2025-03-01T14:00").refused(2))
        .contains("zone");
    input = "Y\r\n";
    assertThat(json("discard-pending", "geocode", "--from", "2025-03-01").get("discarded").asInt())
        .isEqualTo(3);

    insert(1);
    afterword("resume", "geocode").ok();
    String key = db.strings("SELECT MAX(id) FROM addresses").get(0);
    afterword("await", "geocode", key).ok();
    assertThat(db.strings("SELECT id FROM addresses WHERE lat IS NOT NULL")).containsExactly(key);
    assertThat(json("nodes").get(0).at("/mailboxes/geocode")).hasSize(12);

    String id = json("history", "geocode", key).get(0).get("id").asString();
    afterword("redeliver", "geocode", id).ok();
    eventually(
        () ->
            assertThat(service.calls)
                .extracting(call -> call.json().get("id").asString())
                .containsExactly(id, id));
  }

  @Test
  void deadLettersCanBeListedShownRetriedAndDiscarded() {
    geocoder("");
    service.replies(422, "{}");
    run();
    insert(3);
    db.execute("INSERT INTO addresses (id, street) VALUES (9, CONCAT(CHAR(27), '[2Jwiped'))");
    eventually(() -> assertThat(json("dead-letters", "list", "geocode")).hasSize(4));

    JsonNode letter = json("dead-letters", "list", "geocode", "--key", "9").get(0);
    assertThat(letter.at("/row/id").asInt()).isEqualTo(9);
    String id = letter.get("id").asString();
    assertThat(afterword("dead-letters", "show", "geocode", id).ok())
        .contains("wiped", "HTTP 422")
        .doesNotContain("\033");
    assertThat(afterword("dead-letters", "errors", "geocode").ok()).containsPattern("4 .*HTTP 422");
    assertThat(afterword("dead-letters", "list", "geocode", "-n", "2").err()).contains("more");

    input = "n\n";
    assertThat(afterword("dead-letters", "discard", "geocode").refused(4))
        .contains("4 dead letters");
    afterword("dead-letters", "discard", "geocode", "--error", "", "--yes").refused(2);
    afterword("dead-letters", "discard", "geocode", "", "--yes").refused(2);
    assertThat(afterword("dead-letters", "discard", "geocode", id, "--yes").ok())
        .contains("1 dead letter.");
    afterword("dead-letters", "retry", "geocode", id, "--yes").refused(1);

    service.replies(200, LOCATION);
    assertThat(
            json("dead-letters", "retry", "geocode", "--error", "422", "--yes")
                .get("retried")
                .asInt())
        .isEqualTo(3);
    awaitRows("addresses", "lat = 53.8", 3);
    assertThat(json("history", "geocode", "--status", "discarded")).hasSize(1);
    assertThat(afterword("history", "geocode").ok()).hasLineCount(5);

    assertThat(afterword("forget", "addresses", "9").refused(4)).contains("1 change of the row");
    assertThat(json("forget", "addresses", "9", "--yes").get("changes").asInt()).isEqualTo(1);
    assertThat(json("history", "geocode", "9")).isEmpty();
  }

  @Test
  void backfillDryRunAndReplaySayHowManyCallsTheyMake() {
    insert(5);
    geocoder("repeatable = true");
    afterword("install").ok();
    assertThat(json("backfill", "geocode", "--estimate").get("calls").asInt()).isEqualTo(5);
    assertThat(afterword("backfill", "geocode", "--where", "id > 1").refused(4))
        .contains("4 real calls");
    String unwanted = json("backfill", "geocode", "--yes").at("/job/id").asString();
    assertThat(json("jobs", "cancel", unwanted).at("/job/state").asString()).isEqualTo("cancelled");
    afterword("jobs", "wait", unwanted).refused(1);
    JsonNode queued = json("backfill", "geocode", "--where", "id > 1", "--yes").get("job");
    assertThat(queued.get("state").asString()).isEqualTo("queued");

    run();
    assertThat(afterword("jobs", "wait", queued.get("id").asString()).ok()).contains("4 of 4");
    awaitRows("addresses", "lat = 53.8", 4);

    service.replies(200, LOCATION.replace("53.8", "54.5"));
    Result dryRun = afterword("replay", "geocode", "--dry-run", "--yes");
    assertThat(dryRun.ok()).contains("lat: 53.8 -> 54.5", "changed=4");
    assertThat(dryRun.err()).contains("%");
    awaitRows("addresses", "lat = 53.8", 4);

    afterword("replay", "geocode", "--key", "2", "--yes").ok();
    assertThat(db.strings("SELECT id FROM addresses WHERE lat = 54.5")).containsExactly("2");
    assertThat(json("jobs", "list")).hasSize(4);
  }

  @Test
  void aTriggerThatIsNotRepeatableIsNotReplayed() {
    geocoder("");
    afterword("install").ok();
    assertThat(afterword("replay", "geocode", "--yes").refused(1)).contains("repeatable");
  }

  @Test
  void captureCanBeOffForALoadAndTheGapIsShown() {
    geocoder("");
    afterword("install").ok();
    afterword("capture", "stop", "geocode", "--yes").ok();
    insert(2);
    assertThat(afterword("status").ok()).contains("capture is off");
    assertThat(json("capture", "start", "geocode").at("/gap/to").isString()).isTrue();
    insert(1);
    assertThat(json("status").get(0).get("pending").asInt()).isEqualTo(1);
    assertThat(afterword("capture", "gaps", "geocode").ok()).hasLineCount(2);
  }

  @Test
  void uninstallSaysWhatWouldBeLostAndLeavesOthersTriggersAlone() {
    configure("triggers.other { table = addresses, sql = \"DO 1\" }");
    afterword("install").ok();
    geocoder("");
    afterword("install").ok();
    insert(2);

    assertThat(afterword("uninstall", "--yes").refused(2)).contains("other", "--all");
    assertThat(afterword("uninstall", "geocode").refused(4)).contains("2 pending changes");
    afterword("uninstall", "geocode", "--yes").ok();
    assertThat(json("status"))
        .extracting(status -> status.get("name").asString())
        .containsExactly("other");

    afterword("uninstall", "--all", "--yes").ok();
    afterword("uninstall", "--all", "--yes").ok();
    assertThat(db.strings("SHOW TABLES")).containsExactly("addresses");
    insert(1);
  }

  @Test
  void everyCommandHasHelpWithExamplesAndCompletion() {
    String completion = afterword("completion").ok();
    Deque<CommandLine> commands = new ArrayDeque<>();
    Cli.COMMANDS.stream()
        .filter(WithHelp.class::isAssignableFrom)
        .forEach(type -> commands.add(new CommandLine(type)));
    assertThat(commands).hasSizeGreaterThan(20);
    while (!commands.isEmpty()) {
      CommandLine command = commands.pop();
      commands.addAll(command.getSubcommands().values());
      String name = command.getCommandSpec().qualifiedName();
      assertThat(afterword((name + " --help").split(" ")).ok())
          .contains("Examples:", "afterword " + name);
      assertThat(completion).contains(command.getCommandName());
    }
    assertThat(afterword("statsu").refused(2)).contains("afterword status");
    assertThat(afterword().refused(2)).contains("Exit codes");
    assertThat(afterword("dead-letters").refused(2)).contains("retry");
  }
}
