package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClusterSettingsTest extends EngineCase {
  private static final ClusterSettings LOCAL = ClusterSettings.defaults();

  @TempDir Path folder;

  @Test
  void anAddressOffLoopbackIsRefusedWithoutAKey() {
    assertRefused(LOCAL.bindHost("0.0.0.0"), "0.0.0.0 is not a loopback", "cluster-keys");
    assertRefused(LOCAL.host("192.0.2.1").bindHost("127.0.0.1"), "192.0.2.1 is not a loopback");
  }

  @Test
  void senselessAddressesAreRefusedByName() {
    assertRefused(LOCAL.port(70_000), "from 0 to 65535, found 70000");
    assertRefused(LOCAL.bindPort(0), "bind port 0");
    assertRefused(LOCAL.host("0.0.0.0"), "make that the bind host");
    assertRefused(LOCAL.host("127.0.0.1:25520"), "with no port, found '127.0.0.1:25520'");
  }

  @Test
  void aKeyIsPrivateIsNeverReplacedAndAllowsAnyAddress() throws Exception {
    Path key = ClusterKeys.create(folder.resolve("new keys"));
    byte[] bytes = Files.readAllBytes(key);
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(key)))
        .isEqualTo("rw-------");
    assertThatThrownBy(() -> ClusterKeys.create(key.getParent()))
        .hasMessageContaining("cluster.p12 exists");
    assertThat(key).hasBinaryContent(bytes);
    assertThat(key.getParent().toFile().list()).containsExactly("cluster.p12");
    assertThat(node(LOCAL.bindHost("0.0.0.0").keyFile(key)).check()).isEmpty();
    assertRefused(LOCAL.keyFile(key).keyPassword("other"), "password was incorrect");
  }

  @Test
  void aKeyFileThatIsMissingOrNoKeyIsRefused() throws Exception {
    assertRefused(LOCAL.keyFile(folder.resolve("absent.p12")), "absent.p12", "NoSuchFile");
    Path text = Files.writeString(folder.resolve("key.pem"), "-----BEGIN CERTIFICATE-----");
    assertRefused(LOCAL.keyFile(text), "must be a PKCS #12 file");
  }

  @Test
  void aPortThatIsTakenFailsStartUp() throws Exception {
    ServerSocket taken = closing(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
    assertThatThrownBy(node(LOCAL.port(taken.getLocalPort()))::start)
        .isInstanceOf(AfterwordException.class)
        .hasMessageContaining("cannot listen on 127.0.0.1:" + taken.getLocalPort());
    assertThat(count("afterword_node")).isZero();
  }

  @Test
  void h2RefusesClusteringByName() {
    assertThatThrownBy(
            Afterword.builder(closing(Db.H2.create()).dataSource())
                    .trigger(sums().handle(this::add))
                    .cluster(LOCAL)
                ::start)
        .hasMessageContaining("clustering needs MariaDB or PostgreSQL, found H2");
  }

  private AfterwordBuilder node(ClusterSettings settings) {
    return builder().trigger(sums().handle(this::add)).cluster(settings);
  }

  /** Start-up makes the same checks; these open no port. */
  private void assertRefused(ClusterSettings settings, String... words) {
    assertThatThrownBy(node(settings)::check)
        .isInstanceOf(StartupException.class)
        .hasMessageContainingAll(words);
  }
}
