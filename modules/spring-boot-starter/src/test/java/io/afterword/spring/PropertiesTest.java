package io.afterword.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.ClusterSettings;
import io.afterword.core.TriggerSettings;
import io.afterword.dashboard.Dashboard;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Properties only translate: each reaches its setting, and the defaults are the core's. */
class PropertiesTest {
  private final DataSource unused = new DriverManagerDataSource();

  private static AfterwordProperties bind(Map<String, ?> properties) {
    return new Binder(new MapConfigurationPropertySource(properties))
        .bindOrCreate("afterword", AfterwordProperties.class);
  }

  private AfterwordBuilder builder(Map<String, ?> properties) {
    return bind(properties).applyTo(Afterword.builder(unused));
  }

  @Test
  void theDefaultsThatAnIdeShowsAreTheCores() throws IOException {
    Map<String, String> shown = new HashMap<>();
    JsonNode metadata =
        new JsonMapper()
            .readTree(Path.of("target/classes/META-INF/spring-configuration-metadata.json"));
    for (JsonNode property : metadata.get("properties")) {
      assertThat(property.has("description")).as(property.toString()).isTrue();
      if (property.has("defaultValue")) {
        shown.put(property.get("name").asString(), property.get("defaultValue").asString());
      }
    }
    assertThat(shown).containsKeys("afterword.defaults.retry.attempts", "afterword.connections");
    assertThat(builder(shown)).usingRecursiveComparison().isEqualTo(Afterword.builder(unused));
    assertThat(builder(Map.of())).usingRecursiveComparison().isEqualTo(Afterword.builder(unused));
    assertThat(bind(shown).cluster().settings())
        .usingRecursiveComparison()
        .isEqualTo(ClusterSettings.defaults());
    assertThat(bind(shown).dashboard())
        .extracting("host", "port")
        .containsExactly(Dashboard.DEFAULT_HOST, Dashboard.DEFAULT_PORT);
  }

  @Test
  void everyPropertyReachesItsSettingAndATriggerInheritsTheRest() throws IOException {
    Properties text = new Properties();
    text.load(
        new StringReader(
            """
            connections=2
            handler-slots=3
            run-ddl=false
            install-timeout=4s
            shutdown-grace=5s
            cluster.enabled=true
            cluster.host=a
            cluster.port=6
            cluster.bind-host=b
            cluster.bind-port=7
            cluster.key-file=k.p12
            cluster.key-password=secret
            defaults.concurrency=8
            defaults.retry.attempts=9
            defaults.rate.calls=1
            defaults.rate.period=10s
            triggers.t.timeout=11s
            triggers.t.retry.min-backoff=12s
            triggers.t.retry.max-backoff=13s
            triggers.t.rate.calls=14
            triggers.t.service=s
            triggers.t.breaker=false
            triggers.t.latest-only=true
            triggers.t.debounce.quiet=15s
            triggers.t.debounce.max-wait=16s
            triggers.t.delay=17s
            triggers.t.expiry=18s
            triggers.t.priority=NEW.p
            triggers.t.order-by=NEW.o
            triggers.t.batch.size=19
            triggers.t.clear-on-change=true
            triggers.t.strict=true
            triggers.t.manual=true
            triggers.t.max-depth=20
            triggers.t.mailboxes=21
            triggers.t.retention.runs=22
            triggers.t.retention.bytes=23MB
            """));
    Map<String, Object> properties = new HashMap<>();
    text.forEach((key, value) -> properties.put("afterword." + key, value));
    TriggerSettings common =
        TriggerSettings.defaults().concurrency(8).attempts(9).rate(1, seconds(10));
    TriggerSettings own =
        common
            .timeout(seconds(11))
            .minBackoff(seconds(12))
            .maxBackoff(seconds(13))
            .rate(14, seconds(10))
            .service("s")
            .breaker(false)
            .latestOnly(true)
            .debounce(seconds(15), seconds(16))
            .delay(seconds(17))
            .expiry(seconds(18))
            .priority("NEW.p")
            .orderBy("NEW.o")
            .batch(19, TriggerSettings.Batch.DEFAULT.maxWait())
            .clearOnChange(true)
            .strict(true)
            .manual(true)
            .maxDepth(20)
            .mailboxes(21)
            .retention(Duration.ofDays(7), 22)
            .retentionBytes(23 << 20);

    assertThat(builder(properties))
        .usingRecursiveComparison()
        .isEqualTo(
            Afterword.builder(unused)
                .connections(2)
                .handlerSlots(3)
                .runDdl(false)
                .installTimeout(seconds(4))
                .shutdownGrace(seconds(5))
                .cluster(
                    ClusterSettings.at("a", 6)
                        .bindHost("b")
                        .bindPort(7)
                        .keyFile(Path.of("k.p12"))
                        .keyPassword("secret"))
                .settings(common)
                .settings("t", own));
    assertThat(bind(properties).toString()).doesNotContain("secret");
  }

  private static Duration seconds(int count) {
    return Duration.ofSeconds(count);
  }
}
