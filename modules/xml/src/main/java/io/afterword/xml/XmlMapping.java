package io.afterword.xml;

import static java.util.Objects.requireNonNull;

import io.afterword.Row;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns a document into rows of tables, like SQL's XMLTABLE. Immutable and safe to share.
 *
 * <p>A load runs in the caller's transaction and never commits. If it throws, roll back: some rows
 * may have been inserted.
 */
public final class XmlMapping {
  private static final Row NO_ROW = Row.of(Map.of());

  final long maxDocumentBytes;
  private final long maxRecordBytes;
  private final Map<String, String> namespaces;
  private final List<XmlLevel> levels;
  private final Set<String> ignored;
  private final XmlParser parser;
  private final Set<String> transactionalTables = ConcurrentHashMap.newKeySet();
  private volatile Plan plan;

  private XmlMapping(Builder builder) {
    maxDocumentBytes = builder.maxDocumentBytes;
    maxRecordBytes = builder.maxRecordBytes;
    namespaces = Map.copyOf(builder.namespaces);
    levels = List.copyOf(builder.levels);
    ignored = Set.copyOf(builder.ignored);
    parser = builder.parser;
    plan = new Plan(namespaces, ignored, levels);
  }

  public static Builder builder() {
    return new Builder();
  }

  /** A mapping with no namespaces and the default limits. */
  public static XmlMapping of(XmlLevel level) {
    return builder().level(level).build();
  }

  /** The target tables, parents first. */
  public Set<String> tables() {
    return distinct(allLevels().map(level -> level.table).filter(Objects::nonNull));
  }

  /** The columns of the source row that {@link XmlLevel#fromRow} names. */
  public Set<String> rowColumns() {
    return distinct(
        allLevels()
            .flatMap(level -> level.columns.stream())
            .filter(column -> column.source() == XmlLevel.Source.ROW)
            .map(XmlLevel.Column::from));
  }

  /**
   * Loads a document.
   *
   * @return the number of rows inserted, by table
   * @throws InvalidXmlException if the document is malformed or does not fit the paths, or a value
   *     does not fit its column
   */
  public Map<String, Long> load(Connection connection, String xml)
      throws SQLException, IOException {
    return load(connection, xml, NO_ROW);
  }

  /** Loads a document, with the values for {@link XmlLevel#fromRow}. */
  public Map<String, Long> load(Connection connection, String xml, Row row)
      throws SQLException, IOException {
    return load(connection, () -> XmlInput.of(parser, xml), row);
  }

  /** Loads plain or gzipped bytes. The stream is read by another thread, and left open. */
  public Map<String, Long> load(Connection connection, InputStream xml)
      throws SQLException, IOException {
    return load(connection, xml, NO_ROW);
  }

  /** Loads plain or gzipped bytes, with the values for {@link XmlLevel#fromRow}. */
  public Map<String, Long> load(Connection connection, InputStream xml, Row row)
      throws SQLException, IOException {
    return load(connection, xml, null, row);
  }

  /** Loads a download, whose server may have named its charset. */
  Map<String, Long> load(Connection connection, InputStream xml, @Nullable Charset served, Row row)
      throws SQLException, IOException {
    return load(connection, () -> XmlInput.of(parser, xml, served, maxDocumentBytes), row);
  }

  private Map<String, Long> load(Connection connection, XmlInput.Source source, Row row)
      throws SQLException, IOException {
    if (plan.setup.isWorn()) {
      plan = new Plan(namespaces, ignored, levels);
    }
    Plan current = plan;
    Database database = Database.of(connection);
    database.requireTransaction();
    for (String table : tables()) {
      String key = connection.getCatalog() + "." + table;
      if (!transactionalTables.contains(key)) {
        database.requireRollback(table);
        transactionalTables.add(key);
      }
    }
    try (database;
        Load load = new Load(database, current)) {
      return load.run(source, row, maxRecordBytes);
    }
  }

  private Stream<XmlLevel> allLevels() {
    return levels.stream().flatMap(XmlLevel::andBelow);
  }

  private static Set<String> distinct(Stream<String> names) {
    return Collections.unmodifiableSet(new LinkedHashSet<>(names.toList()));
  }

  /** Errors are {@link IllegalArgumentException}s that start with the setting's name. */
  public static final class Builder {
    private final Map<String, String> namespaces = new HashMap<>();
    private final List<XmlLevel> levels = new ArrayList<>();
    private final Set<String> ignored = new HashSet<>();
    private XmlParser parser = XmlParser.PLAIN;
    private long maxDocumentBytes = XmlInput.DEFAULT_MAX_BYTES;
    private long maxRecordBytes = TreeReader.DEFAULT_MAX_BYTES;

    private Builder() {}

    /** Declares a prefix for the paths. It need not be the one that documents use. */
    public Builder namespace(String prefix, String uri) {
      namespaces.put(
          Settings.text("namespace", prefix), Settings.text("namespace '" + prefix + "'", uri));
      return this;
    }

    /** The namespace of the paths' element names that have no prefix. */
    public Builder defaultNamespace(String uri) {
      namespaces.put("", Settings.text("defaultNamespace", uri));
      return this;
    }

    /** Adds a top level. Several are read in one pass. */
    public Builder level(XmlLevel level) {
      levels.add(requireNonNull(level, "level"));
      return this;
    }

    /**
     * Says that an element or attribute is not what a path meant, so that it is no fault where the
     * path finds nothing. The name is as documents write it, such as {@code itunes:author}.
     */
    public Builder ignore(String name) {
      ignored.add(Settings.text("ignore", name).strip().replaceFirst("^@", ""));
      return this;
    }

    /** Reads a local DTD now, for the entities and default attributes of all documents. */
    public Builder dtd(Path file) {
      parser = new XmlParser(Dtd.read(file));
      return this;
    }

    /** The limit on a download or a stream, before and after unzipping. 16 GiB by default. */
    public Builder maxDocumentBytes(long bytes) {
      maxDocumentBytes = Settings.positive("maxDocumentBytes", bytes);
      return this;
    }

    /** The limit on the memory for one element of a top level. 64 MiB by default. */
    public Builder maxRecordBytes(long bytes) {
      maxRecordBytes = Settings.positive("maxRecordBytes", bytes);
      return this;
    }

    public XmlMapping build() {
      if (levels.isEmpty()) {
        throw Settings.invalid("level", "expected at least one, found none");
      }
      return new XmlMapping(this);
    }
  }
}
