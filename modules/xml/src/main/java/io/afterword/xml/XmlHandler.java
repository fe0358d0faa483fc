package io.afterword.xml;

import static java.util.Objects.requireNonNull;

import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * Loads the document that a row holds or points to. A download happens during the call, outside any
 * transaction, and restarts the call's time-out as bytes arrive. The load is the write-back.
 */
public final class XmlHandler implements Handler<Row> {
  private final XmlMapping mapping;
  private final String column;
  private final @Nullable Fetcher fetcher;
  private final Map<String, String> counts;
  private final Path temporaryDirectory;

  private XmlHandler(Builder builder, String column, @Nullable Fetcher fetcher) {
    this.mapping = builder.mapping;
    this.column = column;
    this.fetcher = fetcher;
    this.counts = Collections.unmodifiableMap(new LinkedHashMap<>(builder.counts));
    this.temporaryDirectory = builder.temporaryDirectory;
  }

  public static Builder builder(XmlMapping mapping) {
    return new Builder(requireNonNull(mapping, "mapping"));
  }

  /** The columns of the source row that the trigger must capture. */
  public Set<String> reads() {
    Set<String> columns = new LinkedHashSet<>(List.of(column));
    columns.addAll(mapping.rowColumns());
    return Collections.unmodifiableSet(columns);
  }

  /** The columns of the source row that receive counts. */
  public Set<String> writes() {
    return counts.keySet();
  }

  @Override
  public Outcome handle(Change<Row> change) throws IOException, InterruptedException {
    if (change.operation() == Operation.DELETE) {
      return Outcome.done().withSummary("A deleted row loads nothing");
    }
    Map<String, @Nullable Object> values = new LinkedHashMap<>(change.key().toMap());
    values.putAll(change.row().toMap());
    Row row = Row.of(values);
    List<String> missing = reads().stream().filter(name -> !row.has(name)).toList();
    if (!missing.isEmpty()) {
      return Outcome.fail("The trigger does not capture " + missing + "; add them to its columns");
    }
    Object source = row.get(column);
    if (source == null) {
      return Outcome.done().withSummary("Column " + column + " is NULL, so nothing was loaded");
    }
    if (fetcher != null && source instanceof String url) {
      return download(fetcher, url, change, row);
    }
    if (fetcher == null && source instanceof String text) {
      return load(connection -> mapping.load(connection, text, row), null, change);
    }
    if (fetcher == null && source instanceof byte[] bytes) {
      return load(
          connection -> mapping.load(connection, new ByteArrayInputStream(bytes), row),
          null,
          change);
    }
    return Outcome.fail(
        "Column %s: expected text, found a %s"
            .formatted(column, source.getClass().getSimpleName()));
  }

  private Outcome download(Fetcher fetcher, String url, Change<Row> change, Row row)
      throws IOException, InterruptedException {
    Download download =
        new Download(temporaryDirectory, mapping.maxDocumentBytes, change::keepAlive);
    boolean complete = false;
    try {
      fetcher.fetch(url, download);
      complete = true;
      return load(
          connection -> mapping.load(connection, download.read(), download.charset(), row),
          download,
          change);
    } catch (Refusal refusal) {
      return refusal.outcome("Column " + column);
    } catch (IOException e) {
      if (download.isTooLarge()) {
        String reason = new LimitedStream.TooLarge(mapping.maxDocumentBytes).getMessage();
        return Outcome.fail("Column " + column + ": " + reason);
      }
      throw e;
    } finally {
      if (!complete) {
        download.close();
      }
    }
  }

  private Outcome load(
      LoadWork.Document document, @Nullable Download download, Change<Row> change) {
    return Outcome.transaction(new LoadWork(document, download, change, counts))
        .withSummary("XML into " + String.join(", ", mapping.tables()));
  }

  /** Errors are {@link IllegalArgumentException}s that start with the setting's name. */
  public static final class Builder {
    private record Allowed(Address prefix, @Nullable String credentials) {}

    private final XmlMapping mapping;
    private final List<Allowed> allowed = new ArrayList<>();
    private final Map<String, Credentials> credentials = new TreeMap<>();
    private final Map<String, String> counts = new LinkedHashMap<>();
    private @Nullable String documentColumn;
    private @Nullable String urlColumn;
    private @Nullable SSLContext tls;
    private Path temporaryDirectory = Path.of(System.getProperty("java.io.tmpdir"));

    private Builder(XmlMapping mapping) {
      this.mapping = mapping;
    }

    /** The column that holds the document, as text or as plain or gzipped bytes. */
    public Builder documentColumn(String column) {
      documentColumn = Settings.text("documentColumn", column);
      return this;
    }

    /** The column that holds the document's URL. Needs {@link #allow}. */
    public Builder urlColumn(String column) {
      urlColumn = Settings.text("urlColumn", column);
      return this;
    }

    /** Lets rows name locations in this folder or below it. */
    public Builder allow(String prefix) {
      allowed.add(new Allowed(Address.setting("allow", prefix), null));
      return this;
    }

    /** The same, fetched with the {@link #credentials} of this name. */
    public Builder allow(String prefix, String credentialsName) {
      allowed.add(
          new Allowed(Address.setting("allow", prefix), Settings.text("allow", credentialsName)));
      return this;
    }

    public Builder credentials(String name, Credentials secret) {
      credentials.put(Settings.text("credentials", name), requireNonNull(secret, "secret"));
      return this;
    }

    /** Sets a column of the source row to the number of rows loaded into a table. */
    public Builder count(String column, String table) {
      if (!mapping.tables().contains(table)) {
        throw Settings.invalid(
            "count '" + column + "'",
            "expected one of the tables %s, found '%s'".formatted(mapping.tables(), table));
      }
      counts.put(Settings.text("count", column), table);
      return this;
    }

    /** Replaces the JVM's TLS set-up, to trust a private authority or present a certificate. */
    public Builder sslContext(SSLContext context) {
      tls = requireNonNull(context, "context");
      return this;
    }

    /** Where downloads wait to be loaded. The JVM's temporary directory by default. */
    public Builder temporaryDirectory(Path directory) {
      if (!Files.isDirectory(directory) || !Files.isWritable(directory)) {
        throw Settings.invalid(
            "temporaryDirectory", "expected a writable directory, found " + directory);
      }
      temporaryDirectory = directory;
      return this;
    }

    public XmlHandler build() {
      if (documentColumn != null && urlColumn == null) {
        if (!allowed.isEmpty()) {
          throw Settings.invalid("allow", "it applies to a urlColumn, and there is none");
        }
        return new XmlHandler(this, documentColumn, null);
      }
      if (urlColumn == null || documentColumn != null) {
        throw Settings.invalid("documentColumn, urlColumn", "expected exactly one of them");
      }
      if (allowed.isEmpty()) {
        throw Settings.invalid(
            "allow", "expected at least one prefix that rows may name, found none");
      }
      return new XmlHandler(
          this, urlColumn, new Fetcher(allowed.stream().map(this::resolve).toList(), tls));
    }

    private Fetcher.Prefix resolve(Allowed entry) {
      Address prefix = entry.prefix();
      String setting = "allow '" + prefix.text() + "'";
      Credentials secret =
          entry.credentials() == null ? null : credentials.get(entry.credentials());
      if (entry.credentials() != null && secret == null) {
        throw Settings.invalid(
            setting,
            "expected one of the credentials %s, found '%s'"
                .formatted(credentials.keySet(), entry.credentials()));
      }
      if (prefix.scheme().equals("s3")
          != (secret != null && secret.current() instanceof S3Signer)) {
        throw Settings.invalid(
            setting, "an s3: prefix needs S3 credentials, and no other can use them");
      }
      if (secret != null && (prefix.isExposed() || prefix.scheme().equals("file"))) {
        throw Settings.invalid(setting, "credentials need an https: prefix");
      }
      return new Fetcher.Prefix(prefix, secret);
    }
  }
}
