package io.afterword.core;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How one node of a cluster is reached. Nodes find each other through the database. It is
 * immutable: each method with an argument returns a changed copy.
 *
 * <pre>{@code
 * builder.cluster(ClusterSettings.at("10.0.0.5", 25520).keyFile(Path.of("keys/cluster.p12")));
 * }</pre>
 */
public final class ClusterSettings extends Copyable<ClusterSettings> {
  private static final ClusterSettings DEFAULTS = new ClusterSettings();

  private String host = "127.0.0.1";
  private int port = 25520;
  private @Nullable String bindHost;
  private @Nullable Integer bindPort;
  private @Nullable Path keyFile;
  private String keyPassword = ClusterKeys.PASSWORD;

  private ClusterSettings() {}

  /** A node at 127.0.0.1:25520, with no key. */
  public static ClusterSettings defaults() {
    return DEFAULTS;
  }

  /** A node that the others reach at this address. */
  public static ClusterSettings at(String host, int port) {
    return DEFAULTS.host(host).port(port);
  }

  /** The name or IP address at which the other nodes reach this one. */
  public ClusterSettings host(String host) {
    return with(copy -> copy.host = requireNonNull(host, "host"));
  }

  public String host() {
    return host;
  }

  /** The port at which the other nodes reach this one; 0 picks a free one. */
  public ClusterSettings port(int port) {
    return with(copy -> copy.port = port);
  }

  public int port() {
    return port;
  }

  /** The address to listen on, such as 0.0.0.0 in a container; the host by default. */
  public ClusterSettings bindHost(String bindHost) {
    return with(copy -> copy.bindHost = requireNonNull(bindHost));
  }

  public String bindHost() {
    return bindHost == null ? host : bindHost;
  }

  /** The port to listen on, where it is published as another; the port by default. */
  public ClusterSettings bindPort(int bindPort) {
    return with(copy -> copy.bindPort = bindPort);
  }

  public int bindPort() {
    return bindPort == null ? port : bindPort;
  }

  /**
   * Turns on mutual TLS, which is required off loopback. The file is one that {@link ClusterKeys}
   * made, or any PKCS #12 file with this node's key and the certificates that it trusts.
   */
  public ClusterSettings keyFile(Path keyFile) {
    return with(copy -> copy.keyFile = requireNonNull(keyFile));
  }

  public Optional<Path> keyFile() {
    return Optional.ofNullable(keyFile);
  }

  /** The password of a key file that {@link ClusterKeys} did not make. */
  public ClusterSettings keyPassword(String keyPassword) {
    return with(copy -> copy.keyPassword = requireNonNull(keyPassword, "keyPassword"));
  }

  public String keyPassword() {
    return keyPassword;
  }
}
