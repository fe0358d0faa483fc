package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mysql.cj.jdbc.MysqlDataSource;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.Ports;
import io.afterword.fixtures.TestDatabase;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** Servers and drivers that start-up refuses by name. */
class UnsupportedTest extends EngineCase {
  private AfterwordBuilder on(DataSource dataSource) {
    return Afterword.builder(dataSource).trigger(sums().handle(this::add));
  }

  @Test
  void aGaleraNodeIsRefusedBeforeAnythingIsInstalled() {
    MariaDbServer node =
        closing(
            MariaDbServer.start(
                "--wsrep-on=ON",
                "--wsrep-provider=/usr/lib/galera/libgalera_smm.so",
                "--wsrep-cluster-address=gcomm://",
                "--wsrep-node-address=127.0.0.1",
                "--wsrep-provider-options=gcache.size=4M;gmcast.listen_addr=tcp://127.0.0.1:"
                    + Ports.free(),
                "--binlog-format=ROW"));
    eventually(
        () -> assertThat(node.client("mysql", "SHOW STATUS LIKE 'wsrep_ready'")).contains("ON"));
    TestDatabase galera = closing(node.newDatabase());
    galera.execute(
        "CREATE TABLE sums (id INT PRIMARY KEY, a INT, b INT, total INT, note VARCHAR(20))");

    assertThatThrownBy(on(galera.dataSource())::start).hasMessageContaining("a Galera node");
    assertThat(galera.strings("SHOW TABLES")).containsExactly("sums");
  }

  @Test
  void mySqlsDriverIsToldWhichDependencyToUse() {
    String url = db.url().replace("jdbc:mariadb", "jdbc:mysql").replace("=disable", "=DISABLED");
    MysqlDataSource plain = new MysqlDataSource();
    plain.setUrl(url);
    for (DataSource source :
        List.<DataSource>of(plain, closing(new TestDatabase(db.name(), url)).dataSource())) {
      assertThatThrownBy(() -> on(source).start())
          .hasMessageContaining("org.mariadb.jdbc:mariadb-java-client");
    }
  }
}
