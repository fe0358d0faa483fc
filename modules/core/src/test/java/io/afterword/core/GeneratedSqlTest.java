package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The checked-in file shows a reader what is put on their table. */
class GeneratedSqlTest extends EngineCase {
  @Test
  void theHooksAreAsCheckedIn() throws IOException {
    db.execute(
        "CREATE TABLE addresses (id BIGINT PRIMARY KEY, street VARCHAR(80), country CHAR(2), lat DOUBLE)");
    String plan =
        builder()
            .trigger(
                Trigger.named("geocode")
                    .table("addresses")
                    .watch("street")
                    .writes("lat")
                    .when("NEW.country = 'GB'")
                    .handle(this::add))
            .plan();
    String hooks = plan.substring(plan.indexOf("REPLACE INTO afterword_layout"));
    Files.writeString(Path.of("target/geocode.sql"), hooks);
    assertThat(Path.of("src/test/resources/geocode.sql"))
        .content()
        .as("if the change is meant, copy target/geocode.sql")
        .isEqualTo(hooks);
  }
}
