package io.afterword.spring;

import io.afterword.core.Afterword;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/** Down while something keeps the engine from its work. A standby is up. */
record AfterwordHealthIndicator(Supplier<Optional<Afterword>> engine) implements HealthIndicator {
  @Override
  public Health health() {
    return engine
        .get()
        .map(Afterword::health)
        .map(
            state ->
                (state.isHealthy() ? Health.up() : Health.down())
                    .withDetail("problems", state.problems())
                    .withDetail("warnings", state.warnings())
                    .withDetail("standingBy", state.standingBy()))
        .orElseGet(() -> Health.unknown().withDetail("engine", "not running"))
        .build();
  }
}
