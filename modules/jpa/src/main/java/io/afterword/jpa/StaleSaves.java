package io.afterword.jpa;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.hibernate.persister.entity.EntityPersister;

/**
 * Keeps an entity that was loaded before a write-back from erasing it. Hibernate's UPDATE sets
 * every updatable column, and a merge makes old values look new even under {@code @DynamicUpdate}.
 * So a written column must either not be updatable, or be guarded by a version that the write-back
 * raises.
 */
final class StaleSaves {
  private StaleSaves() {}

  /** The version column that write-backs must raise, if any entity could overwrite them. */
  static Optional<String> versionToRaise(
      EntityModel model, List<String> writes, Consumer<String> problems) {
    Optional<String> version = version(model, model.persister());
    boolean needed = false;
    for (EntityPersister entity : model.sharers()) {
      List<String> exposed = entity.isMutable() ? updatable(model, entity, writes) : List.of();
      if (version.isPresent() && version.equals(version(model, entity))) {
        needed |= !exposed.isEmpty();
      } else {
        for (String field : exposed) {
          problems.accept(
              "saving a %s that was loaded before a write-back would erase %s; add updatable = false to its @Column or @JoinColumn, or give the entity a numeric @Version"
                  .formatted(entity.getMappedClass().getSimpleName(), field));
        }
      }
    }
    return needed ? version : Optional.empty();
  }

  private static Optional<String> version(EntityModel model, EntityPersister entity) {
    return Optional.ofNullable(entity.getVersionMapping())
        .filter(version -> Number.class.isAssignableFrom(version.getJavaType().getJavaTypeClass()))
        .filter(version -> model.isTable(version.getContainingTableExpression()))
        .map(Site::column);
  }

  private static List<String> updatable(
      EntityModel model, EntityPersister entity, List<String> writes) {
    List<String> fields = new ArrayList<>();
    entity.forEachAttributeMapping(
        attribute -> {
          if (!attribute.isPluralAttributeMapping()
              && attribute.getAttributeMetadata().isUpdatable()) {
            attribute.forEachSelectable(
                (i, selectable) -> {
                  String column = Site.column(selectable);
                  if (selectable.isUpdateable()
                      && model.isTable(selectable.getContainingTableExpression())
                      && writes.stream().anyMatch(column::equalsIgnoreCase)) {
                    fields.add(
                        "field %s (column %s)".formatted(attribute.getAttributeName(), column));
                  }
                });
          }
        });
    return fields;
  }
}
