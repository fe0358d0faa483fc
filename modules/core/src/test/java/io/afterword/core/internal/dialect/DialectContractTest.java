package io.afterword.core.internal.dialect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.core.Db;
import io.afterword.core.OnEachDatabase;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.Note;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.ColumnKind;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.Resolver;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.internal.store.Migrations;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Json;
import io.afterword.core.spi.shared.Destination;
import io.afterword.core.spi.shared.Destinations;
import io.afterword.fixtures.ServerRelease;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the rest of core relies on, of every database. A new one is added to {@link Db}. */
class DialectContractTest extends OnEachDatabase {
  private static final String ITEMS =
      """
      CREATE TABLE items (shop VARCHAR(10), id INT, price DECIMAL(9,2) NOT NULL, weight DOUBLE PRECISION,
        sold DATE, code VARBINARY(4), total INT, PRIMARY KEY (shop, id))
      """;

  private Database database;
  private Dialect dialect;
  private Stores stores;

  @BeforeEach
  void open() {
    database = Database.open(db.dataSource(), 2);
    dialect = database.dialect();
    stores = Stores.of(database);
  }

  @Test
  void everyDialectHasADatabaseInThisSuite() {
    List<Dialect> tested = new ArrayList<>();
    assumeTrue(ServerRelease.isTheSystems());
    for (Db each : Db.values()) {
      tested.add(Database.open(closing(each.create()).dataSource(), 1).dialect());
    }

    assertThat(tested).containsExactlyInAnyOrderElementsOf(Dialects.ALL);
  }

  @Test
  void migrationsReachTheCommonVersionAndCanBeRepeated() throws SQLException {
    Migrations migrations = stores.migrations();
    assertThat(database.administer(migrations::current)).isZero();

    database.exclusively(migrations::apply);
    db.execute("DELETE FROM afterword_migration WHERE version = ?", migrations.latest());
    database.exclusively(migrations::apply);

    int version = database.administer(migrations::current);
    assertThat(Dialects.ALL)
        .allSatisfy(each -> assertThat(each.migration(version + ".sql")).isNotNull())
        .allSatisfy(each -> assertThat(each.migration((version + 1) + ".sql")).isNull());
    for (String table : migrations.tables()) {
      assertThat(exists(table)).as(table).isTrue();
    }
  }

  @Test
  void theCatalogDescribesColumnsAndKeys() throws SQLException {
    db.execute(kind == Db.POSTGRES ? ITEMS.replace("VARBINARY(4)", "BYTEA") : ITEMS);

    Table table = table("items");

    assertThat(table.columns())
        .extracting(Column::name, Column::kind, column -> column.is(Column.Trait.NULLABLE))
        .containsExactly(
            tuple("shop", ColumnKind.TEXT, false),
            tuple("id", ColumnKind.INTEGER, false),
            tuple("price", ColumnKind.DECIMAL, false),
            tuple("weight", ColumnKind.DOUBLE, true),
            tuple("sold", ColumnKind.DATE, true),
            tuple("code", ColumnKind.BINARY, true),
            tuple("total", ColumnKind.INTEGER, true));
    assertThat(table.key()).extracting(Column::name).containsExactly("shop", "id");
    assertThat(table.columns().get(0).length()).isEqualTo(10);
    assertThat(table.columns().get(2).scale()).isEqualTo(2);
    assertThat(exists("missing")).isFalse();

    Destinations destinations = dialect.destinations(new Session(begin()));
    assertThat(destinations.columns(null, "items"))
        .extracting(Destination::name)
        .isEqualTo(table.columnNames());
    assertThat(destinations.columns(null, "missing")).isEmpty();
    assertThat(destinations.parameters(null, "missing")).isEmpty();
  }

  @Test
  void hooksCaptureCommittedChangesThatPassTheConditionUntilTheyAreDropped() throws SQLException {
    Definition definition =
        install(sums().on(Operation.values()).when("COALESCE(NEW.a, OLD.a) > 0"), settings());

    insert(1, 1, 2);
    insert(2, 0, 2);
    begin("INSERT INTO sums (id, a, b) VALUES (3, 1, 1)").rollback();
    db.execute("UPDATE sums SET hits = 1");
    db.execute("UPDATE sums SET b = 3");
    db.execute("DELETE FROM sums");

    assertThat(outbox(definition))
        .extracting(Captured::operation, change -> decode(definition, change.image()).get("b"))
        .containsExactly(
            tuple(Operation.INSERT, 2L), tuple(Operation.UPDATE, 3L), tuple(Operation.DELETE, 3L));

    List<Catalog.Hook> hooks = database.administer(dialect.catalog()::hooks);
    assertThat(hooks)
        .extracting(Catalog.Hook::name)
        .containsExactlyInAnyOrderElementsOf(dialect.capture().create(definition).keySet());
    for (Catalog.Hook hook : hooks) {
      database.exclusively(
          session ->
              dialect
                  .capture()
                  .alter(session, hook.table(), dialect.capture().drop(hook.name()), PATIENCE));
    }
    insert(4, 1, 1);
    assertThat(outbox(definition)).hasSize(3);
  }

  @Test
  void hooksTellAWriteBackFromOtherWriters() throws SQLException {
    Definition definition = install(sums(), settings());
    insert(1, 1, 1);
    insert(2, 1, 1);
    long first = outbox(definition).get(0).keyHash();
    long second = outbox(definition).get(1).keyHash();

    database.run(
        session -> {
          dialect.rows(definition).declareAuthor(session, first, 4);
          session.update("UPDATE sums SET a = 2, total = 3");
        });
    db.execute("UPDATE sums SET a = 5 WHERE id = 1");

    assertThat(outbox(definition).subList(2, outbox(definition).size()))
        .extracting(Captured::keyHash, Captured::depth)
        .containsExactly(tuple(second, 4), tuple(first, 0));
    Map<Long, List<Note>> notes =
        database.plainly(session -> stores.notes().after(session, List.of(first, second), 0));
    assertThat(
            notes.values().stream()
                .flatMap(List::stream)
                .filter(note -> note.fact() == Note.Fact.EDITED))
        .extracting(Note::keyHash, Note::column)
        .containsExactly(tuple(second, "total"));
  }

  @Test
  void aScanGivesRowsTheImagesAndHashesThatHooksGaveThem() throws SQLException {
    Definition definition = items(settings().orderBy("NEW.price"));
    TableRows scan = dialect.rows(definition);
    List<Captured> captured = outbox(definition);

    List<TableRows.Found> found =
        database.transaction(
            session -> {
              List<String> end = scan.end(session);
              List<String> middle = scan.ahead(session, List.of(), end, 2);
              List<TableRows.Found> rows =
                  new ArrayList<>(scan.between(session, List.of(), middle, "TRUE", 1000));
              assertThat(rows).hasSize(2);
              rows.addAll(scan.between(session, middle, end, "TRUE", 1000));
              return rows;
            });

    assertThat(
            found.stream()
                .map(
                    row ->
                        tuple(row.keyHash(), row.orderGroup(), row.size(), Json.read(row.image()))))
        .hasSize(3)
        .containsExactlyElementsOf(
            captured.stream()
                .map(
                    change ->
                        tuple(
                            change.keyHash(),
                            change.orderGroup(),
                            change.size(),
                            Json.read(change.image())))
                .toList());
    assertThat(found.get(0).orderGroup())
        .isEqualTo(found.get(2).orderGroup())
        .isNotEqualTo(found.get(1).orderGroup());
    TableRows.Identity identity =
        database.transaction(session -> scan.identify(session, key("b", "1")));
    assertThat(identity)
        .isEqualTo(new TableRows.Identity(key("b", "1"), captured.get(2).keyHash()));
  }

  @Test
  void rowsAreReadFingerprintedAndWrittenByKey() throws SQLException {
    Definition definition = items(settings());
    TableRows rows = dialect.rows(definition);
    List<RowKey> keys = List.of(key("a", "1"), key("z", "9"), key("a", "2"));
    Row image = decode(definition, outbox(definition).get(0).image());

    database.run(
        session -> {
          assertThat(rows.read(session, keys.get(0), null)).contains(image);
          assertThat(rows.read(session, keys.get(1), null)).isEmpty();
          assertThat(rows.fingerprints(session, keys, definition.captured(), true))
              .containsOnlyKeys(0, 2)
              .containsEntry(0, Fingerprint.of(image, definition.captured()));
          rows.update(
              session,
              definition.writes(),
              keys,
              List.of(List.of("7"), List.of("8"), Arrays.asList((String) null)),
              1);
          assertThat(rows.otherThanDefault(session, keys, definition.writes().get(0)))
              .containsExactly(0);
        });

    assertThat(image.get("price")).isEqualTo(new BigDecimal("1.50"));
    assertThat(image.get("sold")).isEqualTo(LocalDate.of(2024, 2, 29));
    assertThat(db.strings("SELECT total FROM items ORDER BY shop, id"))
        .containsExactly("7", null, "5");

    begin("UPDATE items SET total = 1 WHERE shop = 'a' AND id = 1");
    Map<Integer, Fingerprint> locked =
        database.transaction(session -> rows.fingerprints(session, keys, List.of(), true));
    assertThat(locked).containsOnlyKeys(2);
  }

  @Test
  void aConditionTakesWhatAChangeLacksFromItsRow() throws SQLException {
    TableRows rows = dialect.rows(install(sums(), settings()));
    insert(1, 1, 2);
    insert(2, 5, 6);
    Row change = Row.of(Map.of("a", 7L));
    SqlExpression mixed = SqlExpression.parse("NEW.a = 7 AND NEW.b = 2 AND OLD.a IS NULL");
    SqlExpression nested = SqlExpression.parse("EXISTS (SELECT 1 FROM sums t WHERE t.b > NEW.b)");

    database.run(
        session -> {
          assertThat(rows.matches(session, mixed, key("1"), change, null)).isTrue();
          assertThat(rows.matches(session, mixed, key("2"), change, null)).isFalse();
          assertThat(rows.matches(session, mixed, key("3"), change, null)).isFalse();
          assertThat(rows.matches(session, nested, key("1"), change, null)).isTrue();
          assertThat(rows.read(session, key("1"), nested)).isPresent();
          assertThat(rows.read(session, key("2"), nested)).isEmpty();
        });
  }

  @Test
  void aTransactionSeesWhatOthersCommitAndKeepsNothingIfItFails() throws SQLException {
    database.run(
        session -> {
          assertThat(session.number("SELECT COUNT(*) FROM sums")).isZero();
          insert(1, 1, 1);
          assertThat(session.number("SELECT COUNT(*) FROM sums")).isOne();
          session.update("UPDATE sums SET total = 2");
        });
    failure("UPDATE sums SET total = 3", "INSERT INTO sums (id) VALUES (1)");

    assertThat(totals()).containsExactly("2");
  }

  @Test
  void aHandlersSqlCannotCommitEarly() {
    assertThatThrownBy(
            () ->
                database.sealedTransaction(
                    Duration.ZERO,
                    session -> {
                      session.update("INSERT INTO sums (id) VALUES (1)");
                      session.execute("COMMIT");
                      return true;
                    }))
        .isInstanceOf(SQLException.class);

    assertThat(count("sums")).isZero();
  }

  @Test
  void aConnectionKeepsItsIsolation() throws SQLException {
    try (Connection connection = DriverManager.getConnection(db.url())) {
      connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
      for (Dialect.Mode mode : Dialect.Mode.values()) {
        dialect.begin(new Session(connection), mode).close();

        assertThat(connection.getTransactionIsolation())
            .as("%s", mode)
            .isEqualTo(Connection.TRANSACTION_SERIALIZABLE);
      }
    }
  }

  @Test
  void errorsAreToldApart() throws SQLException {
    insert(1, 1, 1);
    insert(2, 1, 1);
    Connection writer = begin("UPDATE sums SET a = 2 WHERE id = 1");
    Destinations destinations = dialect.destinations(new Session(writer));

    assertThat(dialect.classify(failure("SELECT a FROM sums WHERE id = 1 FOR UPDATE NOWAIT")))
        .isEqualTo(Fault.LOCKED);
    assertThat(dialect.classify(failure("SELECT a FROM missing"))).isEqualTo(Fault.SCHEMA);
    assertThat(dialect.classify(failure("SELECT missing FROM sums"))).isEqualTo(Fault.SCHEMA);
    assertThat(dialect.classify(failure("INSERT INTO sums (id) VALUES (2)")))
        .isEqualTo(Fault.REFUSED);
    SQLException tooLong = failure("UPDATE sums SET note = REPEAT('x', 21) WHERE id = 2");
    assertThat(dialect.classify(tooLong)).isEqualTo(Fault.REFUSED);
    assertThat(destinations.isTooManyRows(tooLong)).isFalse();
    assertThat(destinations.isTooManyRows(failure("SELECT (SELECT id FROM sums)"))).isTrue();

    writer.close();
    SQLException closed = catchThrowableOfType(SQLException.class, () -> run(writer, "SELECT 1"));
    assertThat(dialect.classify(closed)).isEqualTo(Fault.UNREACHABLE);
  }

  @Test
  void anyNameAndAnyTextSurviveQuoting() throws SQLException {
    String name = "a`b\"c'd; select";
    String text = "it's \\ \"quoted\"; -- é 😀";

    database.exclusively(
        session ->
            session.execute(
                "CREATE TABLE %1$s (%1$s VARCHAR(40) PRIMARY KEY)"
                    .formatted(dialect.identifier(name)),
                "INSERT INTO %s VALUES (%s)"
                    .formatted(dialect.identifier(name), dialect.literal(text))));

    Table table = table(name);
    assertThat(table.columnNames()).containsExactly(name);
    assertThat(db.strings("SELECT " + table.key().get(0).sql() + " FROM " + table.sql()))
        .containsExactly(text);
    assertThat(count(dialect.identifier(database.fold("sums")))).isZero();
  }

  private Definition items(TriggerSettings settings) throws SQLException {
    db.execute(kind == Db.POSTGRES ? ITEMS.replace("VARBINARY(4)", "BYTEA") : ITEMS);
    Definition definition =
        install(
            Trigger.named("item")
                .table("items")
                .watch("price", "weight", "sold", "code")
                .writes("total"),
            settings);
    db.execute(
        "INSERT INTO items VALUES ('a', 1, 1.5, 0.1, DATE '2024-02-29', ?, NULL)",
        new byte[] {0, -1});
    db.execute("INSERT INTO items VALUES ('a', 2, 20, NULL, NULL, NULL, 4)");
    db.execute("INSERT INTO items VALUES ('b', 1, 1.5, 1e300, NULL, ?, 5)", new byte[0]);
    return definition;
  }

  private Definition install(Trigger<Row> trigger, TriggerSettings settings) throws SQLException {
    builder().settings(settings).trigger(trigger.handle(this::add)).install();
    Declaration declaration =
        database.plainly(stores.triggers()::installed).values().iterator().next().declaration();
    return Resolver.resolve(declaration, table(declaration.table()), Assertions::fail);
  }

  private Table table(String name) throws SQLException {
    return database.administer(session -> dialect.catalog().table(session, name)).orElseThrow();
  }

  private boolean exists(String table) throws SQLException {
    return database.administer(session -> dialect.catalog().exists(session, table));
  }

  /** In the order of capture. */
  private List<Captured> outbox(Definition definition) throws SQLException {
    List<Captured> changes = new ArrayList<>();
    for (long mailboxId : definition.mailboxIds().all()) {
      changes.addAll(
          database
              .plainly(session -> stores.outbox().read(session, mailboxId, 10, 100_000))
              .changes());
    }
    changes.sort(Comparator.comparingLong(Captured::outboxId));
    return changes;
  }

  /** The error of a transaction whose last statement fails. */
  private SQLException failure(String... statements) {
    return Assertions.assertThrows(
        SQLException.class, () -> database.run(session -> run(session.connection(), statements)));
  }

  private static Row decode(Definition definition, byte[] image) {
    return definition.layout().decode(Json.read(image));
  }

  private static RowKey key(String... parts) {
    return new RowKey(List.of(parts));
  }

  @Test
  void marksBecomeTheDatabasesOwnSql() throws SQLException {
    db.execute("CREATE TABLE marks (id INT PRIMARY KEY, noted BIGINT)");
    db.execute("CREATE INDEX marks_noted ON marks (noted)");
    Session session = new Session(begin());

    session.update(dialect.statement("{upsert} marks (id, noted) VALUES (1, 0)"));
    session.update(dialect.statement("{upsert} marks (id, noted) VALUES (1, {now})"));

    for (String index : List.of("PRIMARY", "marks_noted")) {
      String template =
          "{may wait} SELECT noted FROM marks {index " + index + "} WHERE id IN %s {share lock}";
      assertThat(session.numbers(dialect.statement(template, List.of(1, 2))))
          .singleElement()
          .matches(noted -> Math.abs(noted / 1000 - System.currentTimeMillis()) < 60_000);
    }
  }

  @Test
  void partsAreFormattedInButNeverExpanded() {
    assertThat(dialect.statement("SELECT '%s', %s", "{now} %s", List.of(Operation.DELETE, 7)))
        .isEqualTo("SELECT '{now} %s', (" + Codes.of(Operation.DELETE) + ",7)");
  }
}
