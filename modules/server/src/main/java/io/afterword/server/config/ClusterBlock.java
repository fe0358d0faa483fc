package io.afterword.server.config;

import io.afterword.core.ClusterSettings;
import java.util.Optional;

/** The keys of {@link ClusterSettings}. */
final class ClusterBlock {
  private ClusterBlock() {}

  static Optional<ClusterSettings> read(Section cluster) {
    ClusterSettings settings = ClusterSettings.defaults();
    settings = cluster.text("host").map(settings::host).orElse(settings);
    settings = cluster.port("port").map(settings::port).orElse(settings);
    settings = cluster.text("bind-host").map(settings::bindHost).orElse(settings);
    settings = cluster.port("bind-port").map(settings::bindPort).orElse(settings);
    settings = cluster.file("key-file").map(settings::keyFile).orElse(settings);
    settings = cluster.text("key-password").map(settings::keyPassword).orElse(settings);
    if (!cluster.isEmpty()) {
      cluster.require("enabled", "true or false");
    }
    return cluster.flag("enabled").orElse(false) ? Optional.of(settings) : Optional.empty();
  }
}
