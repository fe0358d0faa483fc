package io.afterword.core.internal.cluster;

import io.afterword.core.AfterwordException;
import io.afterword.core.ClusterSettings;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** Refuses cluster settings that are unsafe or cannot work. It opens no port. */
public record ClusterCheck(ClusterSettings settings, Consumer<String> problems) {
  private static final int MAX_PORT = 65_535;

  public void run() {
    ports();
    hosts();
    try {
      settings.keyFile().ifPresent(file -> Tls.load(file, settings.keyPassword()));
    } catch (AfterwordException e) {
      problems.accept(String.valueOf(e.getMessage()));
    }
  }

  private void ports() {
    for (int port : List.of(settings.port(), settings.bindPort())) {
      if (port < 0 || port > MAX_PORT) {
        problems.accept("a port must be from 0 to " + MAX_PORT + ", found " + port);
      }
    }
    if (settings.port() != 0 && settings.bindPort() == 0) {
      problems.accept("bind port 0 would leave port " + settings.port() + " unserved; name one");
    }
  }

  private void hosts() {
    if (resolve(settings.host()).stream().anyMatch(InetAddress::isAnyLocalAddress)) {
      problems.accept(
          "host must be an address that other nodes can reach, found %s; make that the bind host"
              .formatted(settings.host()));
    }
    for (String host : List.of(settings.host(), settings.bindHost())) {
      if (settings.keyFile().isEmpty()
          && !resolve(host).stream().allMatch(InetAddress::isLoopbackAddress)) {
        problems.accept(
            "%s is not a loopback address, so nodes need mutual TLS; run `afterword cluster-keys DIR` and set the key file"
                .formatted(host));
      }
    }
  }

  private List<InetAddress> resolve(String host) {
    try {
      if (host.matches("[A-Za-z0-9.-]{1,253}|\\[[0-9A-Fa-f:.]+]")) {
        return Arrays.asList(InetAddress.getAllByName(host));
      }
      problems.accept(
          "a host must be a name of letters, digits, dots and hyphens, or an IP address (IPv6 in brackets) with no port, found '%s'"
              .formatted(host));
    } catch (UnknownHostException e) {
      problems.accept("host " + host + " is unknown; give an IP address or a name that resolves");
    }
    return List.of();
  }
}
