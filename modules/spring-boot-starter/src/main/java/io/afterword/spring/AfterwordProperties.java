package io.afterword.spring;

import io.afterword.core.AfterwordBuilder;
import io.afterword.core.ClusterSettings;
import io.afterword.core.TriggerSettings;
import java.io.File;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code afterword.*} properties. One that is not set is null, and leaves the core's default.
 *
 * @param enabled Whether to configure Afterword at all.
 * @param autoStart Whether the engine starts with the application.
 * @param packages Packages to search for annotated types, besides the application's and its
 *     entities.
 * @param connections Most connections that intake and write-backs use at once.
 * @param handlerSlots Most calls in flight on this node, over all triggers. By default, 2,000 more
 *     than the highest concurrency.
 * @param runDdl Whether to create Afterword's tables and database triggers.
 * @param installTimeout How long to keep trying to install a trigger on a table that is in use.
 * @param shutdownGrace How long stopping waits for calls in progress.
 * @param triggers Settings by trigger name. What they leave out comes from afterword.defaults.
 */
@ConfigurationProperties(prefix = "afterword", ignoreUnknownFields = false)
public record AfterwordProperties(
    @DefaultValue("true") boolean enabled,
    @DefaultValue("true") boolean autoStart,
    @DefaultValue List<String> packages,
    @Nullable Integer connections,
    @Nullable Integer handlerSlots,
    @Nullable Boolean runDdl,
    @Nullable Duration installTimeout,
    @Nullable Duration shutdownGrace,
    @DefaultValue @NestedConfigurationProperty TriggerProperties defaults,
    @DefaultValue Map<String, TriggerProperties> triggers,
    @DefaultValue Cluster cluster,
    @DefaultValue Dashboard dashboard) {
  /**
   * @param enabled Whether instances share the work, rather than stand by for one another.
   * @param host Address at which other nodes reach this one.
   * @param port Port at which other nodes reach this one.
   * @param bindHost Address to listen on, if it differs from the host.
   * @param bindPort Port to listen on, if it differs from the port.
   * @param keyFile PKCS 12 file with the key that the nodes share.
   * @param keyPassword Password of the key file.
   */
  public record Cluster(
      @DefaultValue("false") boolean enabled,
      @Nullable String host,
      @Nullable Integer port,
      @Nullable String bindHost,
      @Nullable Integer bindPort,
      @Nullable File keyFile,
      @Nullable String keyPassword) {
    ClusterSettings settings() {
      return new Overlay<>(ClusterSettings.defaults())
          .with(host, ClusterSettings::host)
          .with(port, ClusterSettings::port)
          .with(bindHost, ClusterSettings::bindHost)
          .with(bindPort, ClusterSettings::bindPort)
          .with(keyFile, (settings, file) -> settings.keyFile(file.toPath()))
          .with(keyPassword, ClusterSettings::keyPassword)
          .result();
    }

    /** Leaves out the password. */
    @Override
    public String toString() {
      return "Cluster[enabled=%s, host=%s, port=%s]".formatted(enabled, host, port);
    }
  }

  /**
   * @param enabled Whether to serve the dashboard, on a port of its own.
   * @param host Address to listen on. Any but loopback needs a token.
   * @param port Port to listen on; 0 picks a free one.
   * @param token Bearer token that the dashboard's API demands.
   * @param allowedHosts Other names that browsers know this server by.
   * @param readOnly Whether to refuse every change.
   * @param stallAfter How long due changes may see no progress before its health check fails.
   */
  public record Dashboard(
      @DefaultValue("false") boolean enabled,
      @Nullable String host,
      @Nullable Integer port,
      @Nullable String token,
      @DefaultValue List<String> allowedHosts,
      @DefaultValue("false") boolean readOnly,
      @Nullable Duration stallAfter) {
    /** Leaves out the token. */
    @Override
    public String toString() {
      return "Dashboard[enabled=%s, host=%s, port=%s]".formatted(enabled, host, port);
    }
  }

  AfterwordBuilder applyTo(AfterwordBuilder builder) {
    TriggerSettings common = defaults.over(TriggerSettings.defaults(), "afterword.defaults");
    builder.settings(common);
    triggers.forEach(
        (name, own) -> builder.settings(name, own.over(common, "afterword.triggers." + name)));
    return new Overlay<>(builder)
        .with(connections, AfterwordBuilder::connections)
        .with(handlerSlots, AfterwordBuilder::handlerSlots)
        .with(runDdl, AfterwordBuilder::runDdl)
        .with(installTimeout, AfterwordBuilder::installTimeout)
        .with(shutdownGrace, AfterwordBuilder::shutdownGrace)
        .with(cluster.enabled() ? cluster.settings() : null, AfterwordBuilder::cluster)
        .result();
  }
}
