package io.afterword.xml;

import static java.util.Objects.requireNonNull;

import io.afterword.Row;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import net.sf.saxon.om.NodeInfo;
import net.sf.saxon.trans.XPathException;
import org.jspecify.annotations.Nullable;

/**
 * One document's way into the tables. Another thread parses while the caller's inserts, so the two
 * overlap, and the connection is kept busy however long the parser finds no rows.
 */
final class Load implements AutoCloseable {
  private static final long BATCH_SIZE = 512 << 10;
  private static final long MAX_SILENCE_MILLIS = 500;
  private static final ExecutorService PARSERS =
      Executors.newCachedThreadPool(
          task -> {
            Thread thread = new Thread(task, "afterword-xml-parser");
            thread.setDaemon(true);
            return thread;
          });

  /** Rows by level. The last batch ends the load, and brings the parser's failure if it had one. */
  private static final class Batch {
    final SortedMap<Integer, List<ExtractedRow>> rows = new TreeMap<>();
    long size;
    boolean last;
    @Nullable Throwable failure;
  }

  private final Database database;
  private final Plan plan;
  private final Map<Integer, Table> tables = new HashMap<>();
  private final BlockingQueue<Batch> batches = new ArrayBlockingQueue<>(1);
  private final MissedValues missed;
  private Batch filling = new Batch();
  private volatile boolean closed;

  Load(Database database, Plan plan) {
    this.database = database;
    this.plan = plan;
    missed = new MissedValues(plan.names);
  }

  Map<String, Long> run(XmlInput.Source source, Row row, long maxRecordBytes)
      throws SQLException, IOException {
    Map<String, Long> counts = new LinkedHashMap<>();
    List<RowExtractor> extractors = new ArrayList<>();
    for (Plan.Level level : plan.levels) {
      String table = level.declared().table;
      if (table != null) {
        List<String> columns =
            level.declared().columns.stream().map(XmlLevel.Column::name).toList();
        tables.put(level.index(), database.table(table, columns));
        counts.put(table, 0L);
      }
      extractors.add(
          new RowExtractor(level, tables.get(level.index()), extractors, row, missed, this::add));
    }
    extractors.removeIf(extractor -> !extractor.isTop());

    PARSERS.execute(() -> parse(source, extractors, maxRecordBytes));

    Batch batch;
    do {
      batch = take();
      for (Map.Entry<Integer, List<ExtractedRow>> rows : batch.rows.entrySet()) {
        Table table = requireNonNull(tables.get(rows.getKey()));
        new Insert(database, table).run(rows.getValue());
        counts.merge(table.name(), (long) rows.getValue().size(), Long::sum);
      }
    } while (!batch.last);
    return Collections.unmodifiableMap(counts);
  }

  /** Stops the parser without an interrupt, which would close a file that a rerun needs. */
  @Override
  public void close() {
    closed = true;
    batches.clear();
  }

  private Batch take() throws SQLException, IOException {
    Batch batch;
    try {
      while ((batch = batches.poll(MAX_SILENCE_MILLIS, TimeUnit.MILLISECONDS)) == null) {
        database.ping();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("The XML load was interrupted");
    }
    if (batch.failure instanceof InvalidXmlException invalid) {
      throw invalid;
    } else if (batch.failure instanceof IOException unreadable) {
      throw unreadable;
    } else if (batch.failure != null) {
      throw new IllegalStateException(
          "The XML parser failed: " + batch.failure.getClass().getName(), batch.failure);
    }
    return batch;
  }

  private void parse(XmlInput.Source source, List<RowExtractor> extractors, long maxRecordBytes) {
    try {
      RecordReader records =
          new RecordReader(plan, source.open(), missed, maxRecordBytes, () -> closed);
      for (NodeInfo record = records.next(); record != null; record = records.next()) {
        for (RowExtractor extractor : extractors) {
          extractor.extract(record, 1, record);
        }
      }
      missed.end();
      for (RowExtractor extractor : extractors) {
        extractor.end();
      }
    } catch (InvalidXmlException | IOException | XPathException | RuntimeException | Error e) {
      filling.failure = e;
    }
    filling.last = true;
    handOver();
  }

  private void add(int level, ExtractedRow row) {
    long size = row.size();
    if (filling.size > 0 && filling.size + size > BATCH_SIZE) {
      handOver();
      filling = new Batch();
    }
    if (closed) {
      throw new CancellationException();
    }
    filling.rows.computeIfAbsent(level, index -> new ArrayList<>()).add(row);
    filling.size += size;
  }

  private void handOver() {
    try {
      while (!closed && !batches.offer(filling, MAX_SILENCE_MILLIS, TimeUnit.MILLISECONDS)) {
        // The database is the slower side.
      }
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
