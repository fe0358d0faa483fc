package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;

/** What changes between two runs of the server. */
class DeploymentsTest extends ServerCase {
  private void replaceInFile(String text, String replacement) throws IOException {
    write(Files.readString(file()).replace(text, replacement));
  }

  private String account(String suffix) {
    String account = db.name() + suffix;
    db.execute("CREATE USER " + account);
    db.execute("GRANT ALL ON " + db.name() + ".* TO " + account);
    return account;
  }

  @Test
  void formerlyCarriesPendingChangesOver() throws IOException {
    geocoder("");
    afterword("install").ok();
    insert(3);
    replaceInFile("triggers.geocode {", "triggers.locate { formerly = geocode,");
    run();
    awaitRows("addresses", "lat = 53.8", 3);
    assertThat(service.calls).hasSize(3);
    assertThat(afterword("status").ok()).contains("locate").doesNotContain("geocode");
    assertThat(afterword("uninstall", "geocode", "--yes").err()).contains("renamed to locate");
  }

  @Test
  void checkFailsAndStatusNamesADefinerThatWasDroppedWhileNoEngineRan() throws IOException {
    String installer = account("_installer");
    String limited = account("_limited");
    geocoder("");
    replaceInFile("triggers.geocode", "streams.feed.table = addresses\ntriggers.geocode");
    replaceInFile("user = root", "user = " + installer);
    afterword("install").ok();
    assertThat(afterword("check").ok()).doesNotContain("Warning");
    db.execute("DROP USER " + installer);
    assertThatThrownBy(() -> insert(1)).hasStackTraceContaining("definer");

    replaceInFile(installer, limited);
    assertThat(afterword("check").ok()).contains("writes fail if that was dropped", "mysql.user");
    db.execute("GRANT SELECT (User, Host) ON mysql.user TO " + limited);
    String gone = ": the definer of its database triggers no longer exists";
    assertThat(afterword("check").refused(2)).contains("geocode" + gone, "feed" + gone);
    assertThat(afterword("status").ok()).contains("geocode" + gone);

    afterword("install").ok();
    insert(1);
    assertThat(afterword("check").ok() + afterword("status").ok()).doesNotContain("definer");
  }
}
