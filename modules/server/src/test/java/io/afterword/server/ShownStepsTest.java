package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.fixtures.Ports;
import org.junit.jupiter.api.Test;

/** What the command line shows of steps and callbacks. */
class ShownStepsTest extends ServerCase {
  private void runWithSecondStep(String keys) {
    configure(
        """
        callbacks { port = %1$s, public-url = "http://127.0.0.1:%1$s" }
        triggers.geocode { table = addresses, steps = [
          { name = find, url = ${SERVICE}/find, write-back { lat = /location/lat } }
          { name = confirm, url = ${SERVICE}/confirm, %2$s }
        ] }"""
            .formatted(Ports.free(), keys));
    run();
    insert(1);
  }

  @Test
  void statusCountsAndTheTimelineNamesWhatIsAwaited() {
    runWithSecondStep("body { to = \"{{change.callback-url}}\" }, callback.timeout = 1h");
    eventually(() -> assertThat(json("status").get(0).get("awaiting").asInt()).isEqualTo(1));

    assertThat(afterword("status").ok()).containsPattern("RETRYING +AWAITING.*\\n.* 0 +1 +0 ");
    assertThat(afterword("timeline", "geocode", "1").ok())
        .containsPattern("waiting for: +a callback")
        .containsPattern("step +find .*53\\.8")
        .containsPattern("wait +confirm .*until ");
  }

  @Test
  void aDeadLetterShowsTheStepsThatHaveFinished() {
    service.answer = call -> new Service.Reply(call.target().equals("/find") ? 200 : 422, LOCATION);
    runWithSecondStep("body = none");
    eventually(() -> assertThat(json("dead-letters", "list", "geocode")).hasSize(1));

    String id = json("dead-letters", "list", "geocode").get(0).get("id").asString();
    assertThat(afterword("dead-letters", "show", "geocode", id).ok())
        .containsPattern("step +find .*53\\.8")
        .doesNotContainPattern("step +confirm");
  }
}
