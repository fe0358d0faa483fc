package io.afterword.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.core.StartupException;
import java.time.Duration;
import java.util.List;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
  private final DashboardBuilder builder = Dashboard.builder(new JdbcDataSource());

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1", " localhost ", "::1", "[::1]"})
  void loopbackNeedsNoToken(String host) {
    assertThat(builder.host(host).check()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"0.0.0.0", "::"})
  void anyOtherAddressNeedsAToken(String host) {
    assertThat(builder.host(host).check()).singleElement().asString().contains("set a token");
    assertThat(builder.token("read-from-a-file\r\n").check()).isEmpty();
  }

  @Test
  void everyFaultIsNamedAndTheTokenIsNotShown() {
    builder
        .host("")
        .port(70_000)
        .token("two words")
        .stallAfter(Duration.ZERO)
        .allowedHosts(List.of("https://ops.example"));

    assertThatThrownBy(builder::start)
        .isInstanceOf(StartupException.class)
        .hasMessageContainingAll("host:", "70000", "token:", "stall time", "https://ops.example")
        .hasMessageNotContaining("two words");
  }

  @Test
  void aBlankTokenIsNotTakenForNone() {
    assertThat(builder.token(" ").check()).singleElement().asString().contains("token");
  }
}
