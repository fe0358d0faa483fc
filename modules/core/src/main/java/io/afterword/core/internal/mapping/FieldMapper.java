package io.afterword.core.internal.mapping;

import static java.util.Objects.requireNonNullElse;

import io.afterword.Row;
import io.afterword.core.RowMapper;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InaccessibleObjectException;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Maps a record's components, or a class's fields, to the columns with their names. */
public record FieldMapper<T>(Class<T> type) implements RowMapper<T> {

  /**
   * {@code unitPrice} becomes {@code unit_price}, and {@code homeURLPath} {@code home_url_path}.
   */
  public static String snakeCase(String name) {
    return name.replaceAll("(?<=[\\p{Ll}\\d])(?=\\p{Lu})|(?<=\\p{Lu})(?=\\p{Lu}\\p{Ll})", "_")
        .toLowerCase(Locale.ROOT);
  }

  @Override
  public Mapping<T> bind(Map<String, Class<?>> columns, Consumer<String> problems) {
    if (type == Row.class) {
      return new Mapping<>(List.of(), type::cast);
    }
    List<Slot> slots = new ArrayList<>();
    for (Field field : fields()) {
      String subject = "field " + type.getSimpleName() + "." + field.getName();
      String column = column(field.getName(), columns.keySet()).orElse("");
      Class<?> valueType = columns.get(column);
      if (valueType == null) {
        problems.accept(
            "%s has no column %s; add it, or name the field after one of %s"
                .formatted(subject, snakeCase(field.getName()), columns.keySet()));
      } else if (!Row.converts(valueType, field.getType())) {
        problems.accept(
            "%s is a %s, which column %s cannot be read as; make it a %s"
                .formatted(
                    subject, field.getType().getSimpleName(), column, valueType.getSimpleName()));
      } else {
        slots.add(new Slot(field, column));
      }
    }
    List<String> mapped = slots.stream().map(Slot::column).toList();
    try {
      Constructor<T> constructor = constructor();
      constructor.setAccessible(true);
      if (constructor.getParameterCount() == 0) {
        slots.forEach(slot -> slot.field().setAccessible(true));
      }
      return new Mapping<>(mapped, row -> create(constructor, slots, row));
    } catch (NoSuchMethodException e) {
      problems.accept(
          type.getSimpleName()
              + " cannot be created; make it a record, or a static class with a constructor that takes no arguments");
    } catch (InaccessibleObjectException e) {
      problems.accept(
          "%s is not accessible; add 'opens %s;' to its module-info.java"
              .formatted(type.getSimpleName(), type.getPackageName()));
    }
    return new Mapping<>(mapped, type::cast);
  }

  private List<Field> fields() {
    List<Field> fields =
        Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
            .flatMap(each -> Arrays.stream(each.getDeclaredFields()))
            .filter(field -> (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0)
            .filter(field -> !field.isSynthetic())
            .toList();
    if (!type.isRecord()) {
      return fields;
    }
    return Arrays.stream(type.getRecordComponents())
        .flatMap(
            component ->
                fields.stream().filter(field -> field.getName().equals(component.getName())))
        .toList();
  }

  private Constructor<T> constructor() throws NoSuchMethodException {
    if (Modifier.isAbstract(type.getModifiers())) {
      throw new NoSuchMethodException();
    }
    return type.isRecord()
        ? type.getDeclaredConstructor(
            fields().stream().map(Field::getType).toArray(Class<?>[]::new))
        : type.getDeclaredConstructor();
  }

  private T create(Constructor<T> constructor, List<Slot> slots, Row row) {
    @Nullable Object[] values = new Object[slots.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = slots.get(i).read(row);
    }
    try {
      if (type.isRecord()) {
        return constructor.newInstance(values);
      }
      T entity = constructor.newInstance();
      for (int i = 0; i < values.length; i++) {
        slots.get(i).field().set(entity, values[i]);
      }
      return entity;
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException(
          "creating " + type.getSimpleName() + " failed: " + requireNonNullElse(e.getCause(), e),
          e);
    }
  }

  /** Prefers the usual spellings, then accepts any that differs only in case and underscores. */
  private static Optional<String> column(String field, Set<String> columns) {
    return Stream.<Predicate<String>>of(
            snakeCase(field)::equalsIgnoreCase,
            field::equalsIgnoreCase,
            column -> column.replace("_", "").equalsIgnoreCase(field))
        .flatMap(matches -> columns.stream().filter(matches))
        .findFirst();
  }

  private record Slot(Field field, String column) {
    @Nullable Object read(Row row) {
      Object value = row.get(column, field.getType());
      if (value == null && field.getType().isPrimitive()) {
        throw new IllegalArgumentException(
            "column %s is NULL, but field %s is a primitive %s; use the boxed type"
                .formatted(column, field.getName(), field.getType()));
      }
      return value;
    }
  }
}
