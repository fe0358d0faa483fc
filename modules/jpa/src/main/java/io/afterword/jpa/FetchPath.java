package io.afterword.jpa;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.hibernate.metamodel.mapping.AttributeMapping;
import org.hibernate.metamodel.mapping.EmbeddableValuedModelPart;
import org.hibernate.metamodel.mapping.EntityValuedModelPart;
import org.hibernate.metamodel.mapping.ManagedMappingType;
import org.hibernate.metamodel.mapping.ModelPart;
import org.hibernate.metamodel.mapping.PluralAttributeMapping;
import org.jspecify.annotations.Nullable;

/**
 * One name of {@code fetch}, such as {@code lines.product}, as Hibernate maps it.
 *
 * @param embeddables those that lead from the entity to its first association
 * @param beyond what follows that association
 */
record FetchPath(
    List<AttributeMapping> embeddables,
    AttributeMapping association,
    List<AttributeMapping> beyond) {

  /** Empty if a problem was reported. */
  static Optional<FetchPath> of(String path, ManagedMappingType entity, Consumer<String> all) {
    Consumer<String> problems =
        problem -> all.accept("fetch names \"" + path + "\", but " + problem);
    List<AttributeMapping> steps = new ArrayList<>();
    ManagedMappingType owner = entity;
    for (String name : path.split("\\.", -1)) {
      if (owner == null) {
        problems.accept("nothing can be fetched within its plain values; end it before " + name);
        return Optional.empty();
      }
      AttributeMapping step = owner.findAttributeMapping(name);
      if (step == null || (!isAssociation(step) && inside(step) == null)) {
        problems.accept(noSuchAssociation(owner, name));
        return Optional.empty();
      }
      steps.add(step);
      owner = inside(step);
    }
    if (!isAssociation(steps.get(steps.size() - 1))) {
      problems.accept("that is an embeddable; name an association within it, or leave it out");
      return Optional.empty();
    }
    int first = (int) steps.stream().takeWhile(step -> !isAssociation(step)).count();
    if (steps.get(first).getDeclaringType().getJavaType().getJavaTypeClass().isRecord()) {
      problems.accept("a record's field cannot be set; make the embeddable a class");
      return Optional.empty();
    }
    return Optional.of(
        new FetchPath(
            steps.subList(0, first), steps.get(first), steps.subList(first + 1, steps.size())));
  }

  /** The path to the first association. */
  String start() {
    StringBuilder path = new StringBuilder();
    embeddables.forEach(step -> path.append(step.getAttributeName()).append('.'));
    return path + association.getAttributeName();
  }

  private static String noSuchAssociation(ManagedMappingType owner, String name) {
    TreeSet<String> known = new TreeSet<>();
    owner.forEachAttributeMapping(
        each -> {
          if (isAssociation(each)) {
            known.add(each.getAttributeName());
          }
        });
    return "%s has no association %s; %s"
        .formatted(
            owner.getJavaType().getJavaTypeClass().getSimpleName(),
            name,
            known.isEmpty() ? "it has none, so leave it out" : "name one of " + known);
  }

  private static boolean isAssociation(ModelPart part) {
    return part instanceof PluralAttributeMapping || part instanceof EntityValuedModelPart;
  }

  /** The type whose attributes a path can go on to; null for plain values. */
  private static @Nullable ManagedMappingType inside(ModelPart part) {
    if (part instanceof PluralAttributeMapping plural) {
      return inside(plural.getElementDescriptor());
    } else if (part instanceof EntityValuedModelPart entity) {
      return entity.getEntityMappingType();
    }
    return part instanceof EmbeddableValuedModelPart embedded
        ? embedded.getEmbeddableTypeDescriptor()
        : null;
  }
}
