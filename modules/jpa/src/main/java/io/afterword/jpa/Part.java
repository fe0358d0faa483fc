package io.afterword.jpa;

import static java.util.Objects.requireNonNullElse;

import io.afterword.Row;
import java.sql.SQLException;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.metamodel.mapping.EmbeddableMappingType;
import org.hibernate.metamodel.mapping.JdbcMapping;
import org.hibernate.metamodel.mapping.ModelPart;
import org.hibernate.metamodel.mapping.PluralAttributeMapping;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.proxy.HibernateProxy;
import org.hibernate.proxy.LazyInitializer;
import org.jspecify.annotations.Nullable;

/** How one attribute of an entity lies in the columns of its table. */
sealed interface Part {
  List<Basic> leaves();

  /** The value that Hibernate would give the attribute. */
  @Nullable Object read(Row row);

  /** Hands over each column with its share of the attribute's value. */
  void split(@Nullable Object value, BiConsumer<Basic, @Nullable Object> shares);

  default List<String> columns() {
    return leaves().stream().map(Basic::column).toList();
  }

  /** One column. */
  record Basic(String column, JdbcMapping mapping, DriverStandIn driver) implements Part {
    @Override
    public List<Basic> leaves() {
      return List.of(this);
    }

    @Override
    public @Nullable Object read(Row row) {
      try {
        return mapping.convertToDomainValue(driver.extract(mapping, row, column));
      } catch (SQLException | RuntimeException e) {
        // The cause is left out: its message may quote the value.
        throw new IllegalArgumentException(
            "column %s cannot be read as %s (%s)".formatted(column, typeName(), kind(e)));
      }
    }

    @Override
    public void split(@Nullable Object value, BiConsumer<Basic, @Nullable Object> shares) {
      shares.accept(this, value);
    }

    /**
     * A value of another type than the field's is left to the column, unless that skips a
     * converter.
     */
    @Nullable Object stored(@Nullable Object value, @Nullable Class<?> columnType) {
      if (value != null && !mapping.getJavaTypeDescriptor().getJavaTypeClass().isInstance(value)) {
        if (mapping.getValueConverter() != null) {
          throw unfit(value, "column " + column, typeName());
        }
        return value;
      }
      try {
        return driver.bind(mapping, mapping.convertToRelationalValue(value), columnType);
      } catch (SQLException | RuntimeException e) {
        throw new IllegalArgumentException(
            "The %s for column %s cannot be converted (%s)".formatted(typeName(), column, kind(e)));
      }
    }

    private String typeName() {
      return mapping.getJavaTypeDescriptor().getJavaTypeClass().getSimpleName();
    }

    private static String kind(Exception error) {
      return requireNonNullElse(error.getCause(), error).getClass().getSimpleName();
    }
  }

  /** An embeddable, which is null when all of its columns are. */
  record Embedded(EmbeddableMappingType type, List<Part> parts) implements Part {
    @Override
    public List<Basic> leaves() {
      return parts.stream().flatMap(part -> part.leaves().stream()).toList();
    }

    @Override
    public @Nullable Object read(Row row) {
      Object[] values = parts.stream().map(part -> part.read(row)).toArray();
      boolean empty =
          IntStream.range(0, values.length)
              .allMatch(i -> values[i] == null || parts.get(i) instanceof Elsewhere);
      return empty
          ? null
          : type.getRepresentationStrategy().getInstantiator().instantiate(() -> values);
    }

    @Override
    public void split(@Nullable Object value, BiConsumer<Basic, @Nullable Object> shares) {
      Class<?> expected = type.getJavaType().getJavaTypeClass();
      if (value != null && !expected.isInstance(value)) {
        throw unfit(value, "columns " + columns(), expected.getSimpleName());
      }
      for (int i = 0; i < parts.size(); i++) {
        parts.get(i).split(value == null ? null : type.getValue(value, i), shares);
      }
    }
  }

  /** A foreign key. It reads as a detached reference, and is set from an entity or its id. */
  record Reference(EntityPersister target, Part key) implements Part {
    @Override
    public List<Basic> leaves() {
      return key.leaves();
    }

    @Override
    public @Nullable Object read(Row row) {
      Object id = key.read(row);
      if (id == null) {
        return null;
      }
      try (SessionImplementor session = target.getFactory().openTemporarySession()) {
        return target.hasProxy()
            ? detached(target.createProxy(id, session))
            : target.instantiate(id, session);
      }
    }

    @Override
    public void split(@Nullable Object value, BiConsumer<Basic, @Nullable Object> shares) {
      key.split(
          target.getMappedClass().isInstance(value)
              ? target.getFactory().getPersistenceUnitUtil().getIdentifier(value)
              : value,
          shares);
    }
  }

  /** What the row does not hold. A collection refuses to be read rather than seem empty. */
  record Elsewhere(ModelPart attribute) implements Part {
    @Override
    public List<Basic> leaves() {
      return List.of();
    }

    @Override
    public @Nullable Object read(Row row) {
      if (!(attribute instanceof PluralAttributeMapping plural)) {
        return null;
      }
      CollectionPersister persister = plural.getCollectionDescriptor();
      if (persister.isArray()) {
        return null;
      }
      try (SessionImplementor session = persister.getFactory().openTemporarySession()) {
        PersistentCollection<?> collection =
            persister.getCollectionSemantics().instantiateWrapper(null, persister, session);
        collection.setSnapshot(null, persister.getRole(), null);
        collection.unsetSession(session);
        return collection;
      }
    }

    @Override
    public void split(@Nullable Object value, BiConsumer<Basic, @Nullable Object> shares) {}
  }

  private static Object detached(Object proxy) {
    LazyInitializer initializer = HibernateProxy.extractLazyInitializer(proxy);
    if (initializer != null) {
      initializer.unsetSession();
    }
    return proxy;
  }

  private static IllegalArgumentException unfit(Object value, String subject, String expected) {
    return new IllegalArgumentException(
        "Expected a %s for %s, found a %s; give the value that the field would hold"
            .formatted(expected, subject, value.getClass().getSimpleName()));
  }
}
