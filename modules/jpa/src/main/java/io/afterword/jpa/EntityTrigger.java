package io.afterword.jpa;

import static java.util.Objects.requireNonNull;

import io.afterword.Outcome;
import io.afterword.core.RowMapper;
import io.afterword.core.Trigger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Translates a trigger that speaks of an entity's fields into one that speaks of columns. */
final class EntityTrigger<T> {
  private final Trigger<T> declared;
  private final EntityModel model;
  private volatile Map<String, Class<?>> columnTypes = Map.of();

  EntityTrigger(Trigger<T> declared, EntityModel model) {
    this.declared = declared;
    this.model = model;
  }

  Trigger<T> fit(Consumer<String> problems) {
    String table = declared.table();
    boolean named = !table.equals(Trigger.named(declared.name(), declared.type()).table());
    if (named && !table.equalsIgnoreCase(model.table())) {
      problems.accept(
          "it names table %s, but the entity is kept in %s; leave the table out"
              .formatted(table, model.table()));
    }
    List<String> writes = columns(declared.writtenColumns(), problems);
    Optional<String> version = StaleSaves.versionToRaise(model, writes, problems);
    List<String> watch = columns(declared.watchedColumns(), problems);
    if (version.isPresent() && watch.contains("*")) {
      watch = watchable(writes, version.get());
    }
    Trigger<T> fitted =
        declared
            .table(model.table())
            .watch(watch.toArray(String[]::new))
            .writes(writes.toArray(String[]::new))
            .overwrites(columns(declared.overwrittenColumns(), problems).toArray(String[]::new))
            .when(condition())
            .mapper(this::bind)
            .mapOutcome((change, outcome) -> translated(outcome));
    fitted = fetching(version.map(fitted::increments).orElse(fitted), problems);
    return declared
        .onDeadLetter()
        .map(mark -> mark.andThen(this::inColumns))
        .map(fitted::onDeadLetter)
        .orElse(fitted);
  }

  private Trigger<T> fetching(Trigger<T> trigger, Consumer<String> problems) {
    List<FetchPath> paths =
        trigger.fetchedAssociations().stream()
            .flatMap(path -> FetchPath.of(path, model.persister(), problems).stream())
            .toList();
    Trigger<T> plain = trigger.fetch();
    return trigger
        .handler()
        .filter(any -> !paths.isEmpty())
        .map(handler -> plain.handler(new AssociationLoader(model, paths).before(handler)))
        .orElse(plain);
  }

  private List<String> columns(List<String> names, Consumer<String> problems) {
    Set<String> columns = new LinkedHashSet<>();
    for (String name : names) {
      List<String> found = model.part(name).map(Part::columns).orElse(List.of(name));
      if (found.isEmpty()) {
        problems.accept(
            "field %s has no column in table %s; put a trigger on the table that holds it"
                .formatted(name, model.table()));
      }
      columns.addAll(found);
    }
    return List.copyOf(columns);
  }

  /** Every write-back changes the version, and generated values with it: none is news. */
  private List<String> watchable(List<String> writes, String version) {
    List<String> columns = new ArrayList<>(model.columns());
    columns.removeIf(column -> writes.contains(column) || column.equals(version));
    model
        .persister()
        .forEachAttributeMapping(
            attribute -> {
              if (attribute.getGenerator() != null
                  && attribute.getGenerator().generatesOnUpdate()) {
                attribute.forEachSelectable((i, column) -> columns.remove(Site.column(column)));
              }
            });
    return columns;
  }

  private String condition() {
    String own = declared.condition();
    return model
        .restriction()
        .map(rows -> own.isBlank() ? rows : rows + " AND (" + own + ")")
        .orElse(own);
  }

  private RowMapper.Mapping<T> bind(Map<String, Class<?>> columns, Consumer<String> problems) {
    Map<String, Class<?>> types = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    types.putAll(columns);
    columnTypes = types;
    Map<Boolean, List<String>> mapped =
        model.columns().stream().collect(Collectors.partitioningBy(types::containsKey));
    for (String missing : requireNonNull(mapped.get(false))) {
      problems.accept(
          "%s maps column %s, which table %s lacks; migrate the schema first"
              .formatted(declared.type().getSimpleName(), missing, model.table()));
    }
    return new RowMapper.Mapping<>(
        requireNonNull(mapped.get(true)), row -> declared.type().cast(model.entity(row)));
  }

  /** A value that does not fit would not fit after another call either. */
  private Outcome translated(Outcome outcome) {
    try {
      if (outcome instanceof Outcome.Transaction work) {
        return new Outcome.Transaction(
            work.work(),
            inColumns(new Outcome.Update(work.values(), null)).values(),
            work.summary());
      }
      return outcome instanceof Outcome.Update update ? inColumns(update) : outcome;
    } catch (IllegalArgumentException e) {
      return Outcome.fail(String.valueOf(e.getMessage()));
    }
  }

  private Outcome.Update inColumns(Outcome.Update update) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    BiConsumer<Part.Basic, @Nullable Object> set =
        (leaf, share) ->
            values.put(leaf.column(), leaf.stored(share, columnTypes.get(leaf.column())));
    for (String name : update.values().keySet()) {
      Object value = update.values().get(name);
      Optional<Part> field = model.part(name).filter(part -> !part.leaves().isEmpty());
      field.ifPresentOrElse(part -> part.split(value, set), () -> values.put(name, value));
    }
    return new Outcome.Update(values, update.summary());
  }
}
