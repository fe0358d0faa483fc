package io.afterword.jpa;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.afterword.Row;
import java.sql.Types;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.hibernate.dialect.PostgreSQLDialect;
import org.hibernate.metamodel.mapping.AttributeMapping;
import org.hibernate.metamodel.mapping.BasicValuedModelPart;
import org.hibernate.metamodel.mapping.CompositeIdentifierMapping;
import org.hibernate.metamodel.mapping.EmbeddableMappingType;
import org.hibernate.metamodel.mapping.EmbeddableValuedModelPart;
import org.hibernate.metamodel.mapping.EntityDiscriminatorMapping;
import org.hibernate.metamodel.mapping.EntityIdentifierMapping;
import org.hibernate.metamodel.mapping.EntityMappingType;
import org.hibernate.metamodel.mapping.ForeignKeyDescriptor;
import org.hibernate.metamodel.mapping.ModelPart;
import org.hibernate.metamodel.mapping.NonAggregatedIdentifierMapping;
import org.hibernate.metamodel.mapping.PluralAttributeMapping;
import org.hibernate.metamodel.mapping.SelectableMapping;
import org.hibernate.metamodel.mapping.internal.ToOneAttributeMapping;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.persister.entity.SingleTableEntityPersister;
import org.jspecify.annotations.Nullable;

/** One entity, with its subclasses, as Hibernate maps it to one table. */
final class EntityModel {
  private static final String USE_A_RECORD =
      "; declare the trigger on a record with the columns that it needs";

  private final EntityPersister persister;
  private final Site site;
  private final String table;
  private final DriverStandIn driver;
  private final Consumer<String> problems;
  private final Part id;
  private final Part.@Nullable Basic discriminator;
  private final Map<String, Part> fields = new LinkedHashMap<>();
  private final Map<EntityMappingType, List<Slot>> slots = new LinkedHashMap<>();

  private record Slot(Part part, BiConsumer<Object, @Nullable Object> setter) {}

  EntityModel(EntityPersister persister, Site site, Consumer<String> problems) {
    this.persister = persister;
    this.site = site;
    this.table = site.table(persister.getIdentifierTableDetails().getTableName());
    this.driver = new DriverStandIn(site, persister.getFactory().getWrapperOptions());
    this.problems = problems;
    this.id = identifier(persister, this::column);
    this.discriminator = discriminator();
    for (String name : persister.getSubclassEntityNames()) {
      EntityPersister each = persister.getFactory().getMappingMetamodel().getEntityDescriptor(name);
      slots.put(each, slots(each));
    }
  }

  EntityPersister persister() {
    return persister;
  }

  String table() {
    return table;
  }

  /** Every entity that keeps columns in this table, this one among them. */
  List<EntityPersister> sharers() {
    List<EntityPersister> found = new ArrayList<>();
    persister.getFactory().getMappingMetamodel().forEachEntityDescriptor(found::add);
    found.removeIf(each -> Stream.of(each.getPropertySpaces()).noneMatch(this::isTable));
    return found;
  }

  boolean isTable(String expression) {
    return site.table(expression).equalsIgnoreCase(table);
  }

  List<String> columns() {
    return Stream.concat(
            slots.values().stream().flatMap(List::stream).map(Slot::part),
            Stream.ofNullable(discriminator))
        .flatMap(part -> part.columns().stream())
        .distinct()
        .toList();
  }

  /** The part that a field's path or a column's name stands for. */
  Optional<Part> part(String name) {
    Stream<Part.Basic> leaves = fields.values().stream().flatMap(part -> part.leaves().stream());
    return Optional.ofNullable(fields.get(name))
        .or(() -> leaves.filter(leaf -> leaf.column().equalsIgnoreCase(name)).findFirst());
  }

  /** A condition for the rows of a subclass, where its table also holds other classes. */
  Optional<String> restriction() {
    if (discriminator == null || !persister.isInherited()) {
      return Optional.empty();
    }
    String values =
        slots.keySet().stream()
            .filter(type -> !type.isAbstract())
            .map(EntityMappingType::getDiscriminatorSQLValue)
            .sorted()
            .collect(joining(", "));
    return Optional.of(
        "(NEW.%1$s IN (%2$s) OR OLD.%1$s IN (%2$s))".formatted(discriminator.column(), values));
  }

  @Nullable Object id(Row key) {
    return id.read(key);
  }

  List<String> idColumns() {
    return id.columns();
  }

  /** A detached entity with the row's values. */
  Object entity(Row row) {
    EntityMappingType type = persister;
    if (discriminator != null) {
      Object value = discriminator.read(row);
      type =
          persister.getDiscriminatorMapping().resolveDiscriminatorValue(value).getIndicatedEntity();
    }
    Object entity = type.getRepresentationStrategy().getInstantiator().instantiate();
    for (Slot slot : requireNonNull(slots.get(type), "the row is of another class")) {
      Object value = slot.part().read(row);
      if (value != null || !(slot.part() instanceof Part.Elsewhere)) {
        slot.setter().accept(entity, value);
      }
    }
    return entity;
  }

  private Part.@Nullable Basic discriminator() {
    EntityDiscriminatorMapping mapping = persister.getDiscriminatorMapping();
    if (mapping == null) {
      return null;
    } else if (!(persister instanceof SingleTableEntityPersister) || mapping.isFormula()) {
      refuse("belongs to a hierarchy that is not one table with a discriminator column");
      return null;
    }
    return new Part.Basic(Site.column(mapping), mapping.getUnderlyingJdbcMapping(), driver);
  }

  private List<Slot> slots(EntityPersister type) {
    List<Slot> found = new ArrayList<>();
    Consumer<AttributeMapping> add =
        attribute -> {
          Part part = part(attribute, this::column);
          name(attribute.getAttributeName(), part);
          found.add(new Slot(part, attribute::setValue));
        };
    EntityIdentifierMapping identifier = type.getIdentifierMapping();
    if (identifier instanceof NonAggregatedIdentifierMapping spread) {
      spread.getVirtualIdEmbeddable().forEachAttributeMapping(add);
    } else {
      name(identifier.getAttributeName(), id);
      found.add(new Slot(id, (entity, value) -> identifier.setIdentifier(entity, value, null)));
    }
    type.forEachAttributeMapping(add);
    return found;
  }

  private void name(String path, Part part) {
    fields.putIfAbsent(path, part);
    if (part instanceof Part.Embedded embedded) {
      for (int i = 0; i < embedded.parts().size(); i++) {
        String child = embedded.type().getAttributeMapping(i).getAttributeName();
        name(path + "." + child, embedded.parts().get(i));
      }
    }
  }

  private Part identifier(EntityMappingType type, Function<SelectableMapping, String> columns) {
    return type.getIdentifierMapping() instanceof CompositeIdentifierMapping composite
        ? embedded(composite.getMappedIdEmbeddableTypeDescriptor(), columns)
        : part(type.getIdentifierMapping(), columns);
  }

  private Part part(ModelPart attribute, Function<SelectableMapping, String> columns) {
    if (attribute instanceof BasicValuedModelPart basic) {
      return basic.isFormula() ? new Part.Elsewhere(basic) : basic(basic, columns);
    } else if (attribute instanceof EmbeddableValuedModelPart embeddable) {
      return embedded(embeddable.getEmbeddableTypeDescriptor(), columns);
    } else if (attribute instanceof ToOneAttributeMapping toOne) {
      return reference(toOne, columns);
    } else if (!(attribute instanceof PluralAttributeMapping)) {
      refuse("has attribute " + attribute.getPartName() + ", whose kind cannot be read from a row");
    }
    return new Part.Elsewhere(attribute);
  }

  private Part basic(SelectableMapping selectable, Function<SelectableMapping, String> columns) {
    int type = selectable.getJdbcMapping().getJdbcType().getJdbcTypeCode();
    if (persister.getFactory().getJdbcServices().getDialect() instanceof PostgreSQLDialect
        && Set.of(Types.BLOB, Types.CLOB, Types.NCLOB, Types.ARRAY).contains(type)) {
      // The row has only a large object's number, and an array's text.
      refuse("keeps column " + Site.column(selectable) + " as a large object (@Lob) or an array");
    }
    return new Part.Basic(columns.apply(selectable), selectable.getJdbcMapping(), driver);
  }

  private Part embedded(EmbeddableMappingType type, Function<SelectableMapping, String> columns) {
    if (type.getAggregateMapping() != null) {
      return basic(type.getAggregateMapping(), columns);
    } else if (type.isPolymorphic()) {
      refuse("embeds " + type.getJavaType().getTypeName() + ", which has subclasses");
    }
    List<Part> parts = new ArrayList<>();
    type.forEachAttributeMapping(attribute -> parts.add(part(attribute, columns)));
    return new Part.Embedded(type, parts);
  }

  /** Reads the target's identifier from the columns of the foreign key. */
  private Part reference(ToOneAttributeMapping toOne, Function<SelectableMapping, String> columns) {
    ForeignKeyDescriptor key = toOne.getForeignKeyDescriptor();
    if (toOne.getSideNature() != ForeignKeyDescriptor.Nature.KEY
        || toOne.hasJoinTable()
        || key.getKeyPart().getSelectable(0).isFormula()) {
      return new Part.Elsewhere(toOne);
    } else if (!toOne.isReferenceToPrimaryKey()) {
      refuse("joins " + toOne.getAttributeName() + " on a column that is not its primary key");
      return new Part.Elsewhere(toOne);
    }
    Map<String, String> own = new HashMap<>();
    key.visitTargetSelectables(
        (i, target) ->
            own.put(Site.column(target), columns.apply(key.getKeyPart().getSelectable(i))));
    EntityPersister target = toOne.getEntityMappingType().getEntityPersister();
    return new Part.Reference(
        target, identifier(target, selectable -> requireNonNull(own.get(Site.column(selectable)))));
  }

  private String column(SelectableMapping selectable) {
    String column = Site.column(selectable);
    if (!isTable(selectable.getContainingTableExpression())) {
      refuse("keeps column " + column + " in a second table");
    } else if (Site.isTransformed(selectable)) {
      refuse("reads column " + column + " through a @ColumnTransformer");
    }
    return column;
  }

  private void refuse(String reason) {
    problems.accept(persister.getMappedClass().getSimpleName() + " " + reason + USE_A_RECORD);
  }
}
