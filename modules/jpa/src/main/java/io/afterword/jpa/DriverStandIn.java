package io.afterword.jpa;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.afterword.Row;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.io.StringWriter;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.Temporal;
import java.util.Calendar;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.Map;
import java.util.Optional;
import java.util.TimeZone;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.hibernate.engine.jdbc.env.internal.NonContextualLobCreator;
import org.hibernate.metamodel.mapping.JdbcMapping;
import org.hibernate.type.descriptor.WrapperOptions;
import org.jspecify.annotations.Nullable;

/**
 * Plays the JDBC driver for Hibernate's own extractors and binders, so that a captured value is
 * read as a loaded one would be, and a result is stored as a saved one would be.
 */
@SuppressWarnings("JavaUtilDate") // JDBC speaks in those types.
record DriverStandIn(Site site, WrapperOptions options) {

  /** The column's value before any converter. */
  @Nullable Object extract(JdbcMapping mapping, Row row, String column) throws SQLException {
    Object value = row.get(column);
    if (value == null) {
      return null;
    }
    ResultSet result =
        proxy(
            ResultSet.class,
            (self, getter, arguments) ->
                getter.getName().equals("wasNull") ? false : get(row, column, getter, arguments));
    return mapping.getJdbcValueExtractor().extract(result, 1, options);
  }

  /** What to put in an outcome for a column whose rows have values of that type. */
  @SuppressWarnings("unchecked") // Hibernate declares the binder raw.
  @Nullable Object bind(JdbcMapping mapping, @Nullable Object value, @Nullable Class<?> columnType)
      throws SQLException {
    if (value == null) {
      return null;
    }
    AtomicReference<@Nullable Object> bound = new AtomicReference<>();
    PreparedStatement statement =
        proxy(
            PreparedStatement.class,
            (self, setter, arguments) -> {
              bound.set(stored(arguments[1], zone(arguments), columnType));
              return null;
            });
    mapping.getJdbcValueBinder().bind(statement, value, 1, options);
    return bound.get();
  }

  private @Nullable Object get(Row row, String column, Method getter, Object[] arguments) {
    Class<?> type = last(arguments) instanceof Class<?> asked ? asked : getter.getReturnType();
    Object value = requireNonNull(row.get(column));
    if (Date.class.isAssignableFrom(type) || Temporal.class.isAssignableFrom(type)) {
      Optional<ZonedDateTime> moment = moment(value, zone(arguments));
      if (moment.isPresent()) {
        return temporal(moment.get(), type);
      } else if (value.toString().startsWith("0000-00-00")) {
        return null;
      }
    } else if (type == byte[].class || type == InputStream.class || type == Blob.class) {
      byte[] bytes =
          Row.converts(value.getClass(), byte[].class)
              ? requireNonNull(row.get(column, byte[].class))
              : value.toString().getBytes(UTF_8);
      if (type == Blob.class) {
        return NonContextualLobCreator.INSTANCE.createBlob(bytes);
      }
      return type == byte[].class ? bytes : new ByteArrayInputStream(bytes);
    } else if (type == Reader.class) {
      return new StringReader(value.toString());
    } else if (Clob.class.isAssignableFrom(type)) {
      return NonContextualLobCreator.INSTANCE.createNClob(value.toString());
    } else if (value instanceof String text && !Row.converts(String.class, type)) {
      return Row.of(Map.of(column, new BigDecimal(text.strip()))).get(column, type);
    }
    return row.get(column, type);
  }

  /** The value as a driver sees it that takes local times to be in this zone. */
  private Optional<ZonedDateTime> moment(Object value, ZoneId zone) {
    if (value instanceof Instant instant) {
      ZoneId session = site.sessionZone();
      return Optional.of(
          session == null ? instant.atZone(zone) : instant.atZone(session).withZoneSameLocal(zone));
    } else if (value instanceof LocalDateTime local) {
      return Optional.of(local.atZone(zone));
    } else if (value instanceof LocalDate date) {
      return Optional.of(date.atStartOfDay(zone));
    } else if (value instanceof LocalTime time) {
      return Optional.of(time.atDate(LocalDate.EPOCH).atZone(zone));
    }
    return Optional.empty();
  }

  private static Object temporal(ZonedDateTime moment, Class<?> type) {
    if (type == Timestamp.class) {
      // By its fields, as drivers do: java.util counts old dates in another calendar.
      Calendar calendar = new GregorianCalendar(TimeZone.getTimeZone(moment.getZone()));
      calendar.set(
          moment.getYear(),
          moment.getMonthValue() - 1,
          moment.getDayOfMonth(),
          moment.getHour(),
          moment.getMinute(),
          moment.getSecond());
      Timestamp timestamp = new Timestamp(calendar.getTimeInMillis());
      timestamp.setNanos(moment.getNano());
      return timestamp;
    } else if (type == java.sql.Date.class) {
      return java.sql.Date.valueOf(moment.toLocalDate());
    } else if (type == Time.class) {
      return new Time(moment.with(LocalDate.EPOCH).toInstant().toEpochMilli());
    }
    return Stream.of(
            moment.toLocalDate(),
            moment.toLocalTime(),
            moment.toLocalDateTime(),
            moment.toInstant(),
            moment.toInstant().atOffset(ZoneOffset.UTC),
            moment)
        .filter(type::isInstance)
        .findFirst()
        .orElseThrow();
  }

  private Object stored(Object value, ZoneId zone, @Nullable Class<?> columnType)
      throws SQLException, IOException {
    if (value instanceof Timestamp timestamp) {
      return stored(fields(timestamp, zone, timestamp.getNanos()), zone, columnType);
    } else if (value instanceof Time time) {
      int nanos = Math.floorMod(time.getTime(), 1000) * 1_000_000;
      return fields(time, zone, nanos).toLocalTime();
    } else if (value instanceof Instant || value instanceof OffsetDateTime) {
      Instant instant = Instant.from((Temporal) value);
      return dateTime(LocalDateTime.ofInstant(instant, zone), instant, columnType);
    } else if (value instanceof LocalDateTime local) {
      return dateTime(local, local.atZone(zone).toInstant(), columnType);
    } else if (value instanceof Clob clob) {
      return stored(clob.getCharacterStream(), zone, columnType);
    } else if (value instanceof Blob blob) {
      return stored(blob.getBinaryStream(), zone, columnType);
    } else if (value instanceof Reader reader) {
      StringWriter text = new StringWriter();
      reader.transferTo(text);
      return text.toString();
    } else if (value instanceof InputStream stream) {
      return stream.readAllBytes();
    } else if (value.getClass().getName().equals("org.postgresql.util.PGobject")) {
      return value.toString();
    }
    return value instanceof byte[] bytes && columnType == String.class
        ? new String(bytes, UTF_8)
        : value;
  }

  private Object dateTime(LocalDateTime local, Instant instant, @Nullable Class<?> columnType) {
    if (columnType != Instant.class) {
      return columnType == LocalDate.class ? local.toLocalDate() : local;
    }
    ZoneId session = site.sessionZone();
    return session == null ? instant : local.atZone(session).toInstant();
  }

  private static LocalDateTime fields(Date date, ZoneId zone, int nanos) {
    Calendar calendar = new GregorianCalendar(TimeZone.getTimeZone(zone));
    calendar.setTime(date);
    return LocalDateTime.of(
        calendar.get(Calendar.YEAR),
        calendar.get(Calendar.MONTH) + 1,
        calendar.get(Calendar.DAY_OF_MONTH),
        calendar.get(Calendar.HOUR_OF_DAY),
        calendar.get(Calendar.MINUTE),
        calendar.get(Calendar.SECOND),
        nanos);
  }

  private static ZoneId zone(Object[] arguments) {
    return last(arguments) instanceof Calendar calendar
        ? calendar.getTimeZone().toZoneId()
        : ZoneId.systemDefault();
  }

  private static Object last(Object[] arguments) {
    return arguments[arguments.length - 1];
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(
            DriverStandIn.class.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
