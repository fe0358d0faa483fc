package io.afterword.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Outcome;
import io.afterword.core.Trigger;
import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TimeZone;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.h2.util.DateTimeUtils;
import org.hibernate.LazyInitializationException;
import org.hibernate.boot.model.TypeContributions;
import org.hibernate.dialect.PostgreSQLDialect;
import org.hibernate.service.ServiceRegistry;
import org.hibernate.type.SqlTypes;
import org.hibernate.type.descriptor.jdbc.spi.JdbcTypeRegistry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Hibernate is the reference: for what a handler sees, and for what its results become. */
class ValuesTest extends JpaCase {
  private static final String[] FIELDS =
      Stream.of(Parcel.class.getDeclaredFields())
          .map(Field::getName)
          .filter(name -> !Set.of("code", "notes", "remark").contains(name))
          .toArray(String[]::new);

  @ParameterizedTest
  @CsvSource({
    "1, H2, UTC,",
    "2, H2, America/New_York, Asia/Tokyo",
    "3, MariaDB, UTC,",
    "4, MariaDB, Europe/Berlin,",
    "5, MariaDB, America/New_York, Asia/Tokyo",
    "6, PostgreSQL, Europe/Berlin,",
    "7, PostgreSQL, America/New_York, Asia/Tokyo"
  })
  void valuesAreReadAndStoredAsHibernateDoes(
      long seed, String database, String jvmZone, String jdbcZone) {
    TimeZone original = TimeZone.getDefault();
    closing(() -> useZone(original));
    useZone(TimeZone.getTimeZone(jvmZone));
    Map<String, Object> properties = new HashMap<>();
    if (jdbcZone != null) {
      properties.put("hibernate.jdbc.time_zone", jdbcZone);
    }
    if (database.equals("PostgreSQL")) {
      properties.put("hibernate.dialect", new LobsInTheRow());
    }
    connect(database, properties, Parcel.class, Parcel.Courier.class);
    Map<Long, Parcel> seen = new ConcurrentHashMap<>();
    Map<Long, Parcel> saved = new HashMap<>();
    start(
        Trigger.named("read", Parcel.class)
            .when("NEW.serial_number < 100")
            .handle(
                change -> {
                  seen.put(change.row().code.serialNumber(), change.row());
                  return Outcome.done();
                }),
        Trigger.named("write", Parcel.class)
            .when("NEW.serial_number >= 100")
            .writes(FIELDS)
            .handle(change -> everyField(saved.get(change.row().code.serialNumber() - 100))));
    Parcel.Courier courier = new Parcel.Courier();
    courier.id = 7L;
    persist(courier);
    Random random = new Random(seed);
    for (long serial = 0; serial < 20; serial++) {
      saved.put(serial, Parcel.random(serial, random, courier, saved.get(serial - 1)));
      persist(saved.get(serial), Parcel.random(100 + serial, random, null, null));
    }

    assertThat(drain()).isEqualTo(40);

    assertThat(errors()).isEmpty();
    for (long serial = 0; serial < 20; serial++) {
      Parcel loaded = load(Parcel.class, new Parcel.Code("Köln", serial));
      assertSame(seen.get(serial), loaded);
      assertSame(
          load(Parcel.class, new Parcel.Code("Köln", 100 + serial)), loaded, "code", "version");
    }
    Parcel last = seen.get(19L);
    assertThat(last.courier.getId()).isEqualTo(7);
    assertThatThrownBy(last.courier::getName).isInstanceOf(LazyInitializationException.class);
    assertThatThrownBy(last.notes::size).isInstanceOf(LazyInitializationException.class);
  }

  @Test
  void outcomesNameFieldsOrColumnsAndNeverSkipAConverter() {
    connect("H2", Map.of(), Parcel.class, Parcel.Courier.class);
    start(
        Trigger.named("write", Parcel.class)
            .writes("secret_text", "destination.lat", "courier", "price")
            .handle(
                change ->
                    change.row().code.serialNumber() == 1
                        ? Outcome.update("secret_text", "abc")
                            .and("destination.lat", 1.5)
                            .and("courier", 7)
                            .and("price", 3)
                        : Outcome.update("secretText", 1234)));
    db.execute("INSERT INTO courier (id) VALUES (7)");
    persist(Parcel.random(1, new Random(1), null, null), Parcel.random(0, null, null, null));
    drain();
    assertThat(
            db.strings(
                "SELECT CONCAT_WS(' ', secret_text, north, courier_id, price) FROM \"parcel list\" ORDER BY serial_number"))
        .containsExactly("none", "cba 1.5 7 3.00");
    assertThat(errors())
        .singleElement()
        .asString()
        .contains("Expected a String for column secret_text, found a Integer")
        .doesNotContain("1234");
  }

  private void assertSame(Parcel actual, Parcel expected, String... ignored) {
    assertThat(actual)
        .usingRecursiveComparison()
        .ignoringFields("notes", "courier", "replaces")
        .ignoringFields(ignored)
        .isEqualTo(expected);
    assertThat(references(actual)).isEqualTo(references(expected));
  }

  private List<Object> references(Parcel parcel) {
    return Stream.of(parcel.courier, parcel.replaces)
        .map(to -> to == null ? "none" : hibernate.getPersistenceUnitUtil().getIdentifier(to))
        .toList();
  }

  private static Outcome everyField(Parcel source) throws ReflectiveOperationException {
    Map<String, Object> values = new HashMap<>();
    for (String name : FIELDS) {
      values.put(name, Parcel.class.getDeclaredField(name).get(source));
    }
    return new Outcome.Update(values, null);
  }

  private static void useZone(TimeZone zone) {
    TimeZone.setDefault(zone);
    DateTimeUtils.resetCalendar();
  }

  @Test
  void aLargeObjectIsRefusedSinceItsRowHasOnlyItsNumber() {
    connect("PostgreSQL", Map.of(), Parcel.class, Parcel.Courier.class);

    assertThatThrownBy(
            () -> start(Trigger.named("read", Parcel.class).handle(change -> Outcome.done())))
        .hasMessageContaining("column manifest as a large object");
  }

  /** Keeps what is marked as a Lob in text and bytea columns. */
  static final class LobsInTheRow extends PostgreSQLDialect {
    @Override
    public void contributeTypes(TypeContributions types, ServiceRegistry services) {
      super.contributeTypes(types, services);
      JdbcTypeRegistry registry = types.getTypeConfiguration().getJdbcTypeRegistry();
      registry.addDescriptor(SqlTypes.CLOB, registry.getDescriptor(SqlTypes.LONG32VARCHAR));
      registry.addDescriptor(SqlTypes.BLOB, registry.getDescriptor(SqlTypes.LONG32VARBINARY));
    }
  }
}
