package io.afterword.server.config;

import static java.util.Objects.requireNonNullElse;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import io.afterword.core.spi.shared.Texts;
import java.io.IOException;
import java.net.UnknownHostException;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How to reach the database. The URL may hold a password, so it is never shown. */
public final class DatabaseAccess {
  private static final String EXAMPLE =
      "a URL such as \"jdbc:mariadb://127.0.0.1:3306/shop\" or \"jdbc:postgresql://127.0.0.1/shop\"";
  private static final Pattern URL =
      Pattern.compile(
          "jdbc:(mariadb|mysql|postgresql):((?:[a-z-]+:)?//([^/?@]*)/[^/?;@]+)(\\?.*)?",
          Pattern.CASE_INSENSITIVE);
  private static final Pattern PASSWORD =
      Pattern.compile("(?i)[?&][a-z0-9]*password[0-9]*=([^&]+)");

  private final String url;
  private final String hosts;
  private final boolean isPostgres;
  private final Supplier<String> user;
  private final Supplier<String> password;

  /**
   * @throws IllegalArgumentException unless the URL names a MariaDB or PostgreSQL database
   */
  public DatabaseAccess(String url, @Nullable String user, @Nullable String password) {
    this(url, () -> requireNonNullElse(user, ""), () -> requireNonNullElse(password, ""));
  }

  /** Each new connection asks for the account. What is empty is left to the URL. */
  private DatabaseAccess(String url, Supplier<String> user, Supplier<String> password) {
    Matcher parts = URL.matcher(url.strip());
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "expected " + EXAMPLE + ", which ends in the database's name and has no user@ in it");
    }
    this.isPostgres = parts.group(1).equalsIgnoreCase("postgresql");
    this.url =
        (isPostgres ? "jdbc:postgresql:" : "jdbc:mariadb:")
            + parts.group(2)
            + requireNonNullElse(parts.group(4), "");
    this.hosts = parts.group(3);
    this.user = user;
    this.password = password;
  }

  /** Good only if the section has no problems. */
  static DatabaseAccess read(Section database) {
    String url = SecretKeys.changing(database, "url", EXAMPLE).get();
    Supplier<String> user = SecretKeys.changing(database, "user").orElse(() -> "");
    Supplier<String> password = SecretKeys.changing(database, "password").orElse(() -> "");
    return database
        .attempt("url", () -> new DatabaseAccess(url, user, password))
        .orElseGet(() -> new DatabaseAccess("jdbc:mariadb:///none", user, password));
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
      DriverManager.getConnection(url, properties(account())).close();
    } catch (SQLException | IllegalArgumentException e) {
      throw new UnreachableException(
          "Cannot connect to %s at %s: %s"
              .formatted(isPostgres ? "PostgreSQL" : "MariaDB", hosts, explain(e)));
    }
    HikariDataSource pool = new HikariDataSource();
    pool.setPoolName("afterword");
    pool.setJdbcUrl(url);
    pool.setDataSourceProperties(properties(Credentials.of(null, null)));
    pool.setCredentialsProvider(this::account);
    pool.setMinimumIdle(0);
    pool.setMaximumPoolSize(size);
    pool.setInitializationFailTimeout(-1);
    return pool;
  }

  private Credentials account() {
    return Credentials.of(unlessEmpty(user.get()), unlessEmpty(password.get()));
  }

  private static @Nullable String unlessEmpty(String text) {
    return text.isEmpty() ? null : text;
  }

  private Properties properties(Credentials account) {
    Properties properties = new Properties();
    properties.setProperty("connectTimeout", isPostgres ? "10" : "10000"); // Their units differ.
    Optional.ofNullable(account.getUsername()).ifPresent(name -> properties.put("user", name));
    Optional.ofNullable(account.getPassword()).ifPresent(word -> properties.put("password", word));
    return properties;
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
