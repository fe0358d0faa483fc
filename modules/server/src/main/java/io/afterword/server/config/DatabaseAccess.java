package io.afterword.server.config;

import static java.util.Objects.requireNonNullElse;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.core.spi.shared.Texts;
import java.io.IOException;
import java.net.UnknownHostException;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How to reach MariaDB. The URL may hold a password, so it is never shown. */
public final class DatabaseAccess {
  private static final String EXAMPLE = "a URL such as \"jdbc:mariadb://127.0.0.1:3306/shop\"";
  private static final Pattern URL =
      Pattern.compile(
          "jdbc:(?:mariadb|mysql):((?:[a-z-]+:)?//([^/?@]*)/[^/?;@]+)(\\?.*)?",
          Pattern.CASE_INSENSITIVE);
  private static final Pattern PASSWORD =
      Pattern.compile("(?i)[?&][a-z0-9]*password[0-9]*=([^&]+)");

  private final String url;
  private final String hosts;
  private final Properties account = new Properties();

  /**
   * @throws IllegalArgumentException unless the URL names a MariaDB database
   */
  public DatabaseAccess(String url, @Nullable String user, @Nullable String password) {
    Matcher parts = URL.matcher(url.strip());
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "expected " + EXAMPLE + ", which ends in the database's name and has no user@ in it");
    }
    this.url = "jdbc:mariadb:" + parts.group(1) + requireNonNullElse(parts.group(3), "");
    this.hosts = parts.group(2);
    account.setProperty("connectTimeout", "10000");
    Optional.ofNullable(user).ifPresent(name -> account.setProperty("user", name));
    Optional.ofNullable(password).ifPresent(word -> account.setProperty("password", word));
  }

  /** Good only if the section has no problems. */
  static DatabaseAccess read(Section database) {
    String url = database.text("url", EXAMPLE);
    String user = database.text("user").orElse(null);
    String password = database.text("password").orElse(null);
    return database
        .attempt("url", () -> new DatabaseAccess(url, user, password))
        .orElseGet(() -> new DatabaseAccess("jdbc:mariadb:///none", null, null));
  }

  /** The URL without any option that holds a password. */
  public String publicUrl() {
    return PASSWORD.matcher(url).replaceAll("").replaceFirst("^([^?&]*)&", "$1?");
  }

  /**
   * Opens a pool of at most this many connections.
   *
   * @throws UnreachableException if the first connection fails
   */
  public HikariDataSource open(int size) {
    try {
      // A pool would retry, and then report its own time-out.
      DriverManager.getConnection(url, (Properties) account.clone()).close();
    } catch (SQLException | IllegalArgumentException e) {
      throw new UnreachableException("Cannot connect to MariaDB at " + hosts + ": " + explain(e));
    }
    HikariDataSource pool = new HikariDataSource();
    pool.setPoolName("afterword");
    pool.setJdbcUrl(url);
    pool.setDataSourceProperties(account);
    pool.setMinimumIdle(0);
    pool.setMaximumPoolSize(size);
    pool.setInitializationFailTimeout(-1);
    return pool;
  }

  private String explain(Exception e) {
    List<Throwable> causes = Texts.causes(e);
    Throwable root = causes.get(causes.size() - 1);
    String message =
        root instanceof UnknownHostException ? "unknown host" : String.valueOf(root.getMessage());
    for (Matcher secret = PASSWORD.matcher(url); secret.find(); ) {
      message = message.replace(secret.group(), "");
    }
    String advice =
        root instanceof IOException
            ? "check that it is running, and the host and port"
            : "check the URL, the user and the password";
    return Texts.line(message.replaceFirst("^\\(conn=-?\\d+\\) ", "")) + "; " + advice;
  }
}
