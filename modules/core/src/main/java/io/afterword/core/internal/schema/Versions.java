package io.afterword.core.internal.schema;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.core.internal.schema.Declaration.Option;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The definitions of one trigger that running instances have. Their hooks capture every change that
 * any of them includes, with the values that tell which ones do. All instances reach the same
 * combination, whichever version they have.
 */
public record Versions(List<Definition> versions) {

  /** What the hooks are to be made from. A version that does not fit the table adds nothing. */
  public static Definition combine(Definition own, Collection<Declaration> running) {
    List<Declaration> all =
        Stream.concat(Stream.of(own.declaration()), running.stream())
            .distinct()
            .sorted(comparing(Declaration::toJson))
            .toList();
    if (all.size() == 1) {
      return own;
    }
    List<Definition> fitting =
        all.stream().flatMap(version -> fit(version, own.table()).stream()).toList();
    return fitting.isEmpty()
        ? own
        : Resolver.resolve(
            new Versions(fitting).combined(digests(all)), own.table(), problem -> {});
  }

  /** The same for an instance that runs no DDL: what is installed, if that serves it. */
  public static Definition asInstalled(Definition own, Declaration installed) {
    return installed.serves(own.declaration()) ? fit(installed, own.table()).orElse(own) : own;
  }

  /** What {@link Declaration#versions} is for the combination of these. */
  public static List<String> digests(Collection<Declaration> versions) {
    return versions.stream().flatMap(each -> each.versions().stream()).distinct().sorted().toList();
  }

  private static Optional<Definition> fit(Declaration version, Table table) {
    List<String> problems = new ArrayList<>();
    Definition definition = Resolver.resolve(version, table, problems::add);
    return problems.isEmpty() && version.table().equals(table.name())
        ? Optional.of(definition)
        : Optional.empty();
  }

  private Declaration combined(List<String> digests) {
    Declaration named = latestNamed();
    List<String> writes = all(each -> each.declaration().writes().stream());
    List<String> watch = all(each -> watch(each, writes));
    return new Declaration(
        named.name(),
        named.firstName(),
        named.formerly(),
        named.table(),
        declarations().flatMap(each -> each.on().stream()).collect(toSet()),
        all(Versions::columns),
        watch,
        writes,
        any(Declaration::counter),
        when(),
        any(Declaration::orderBy),
        any(Declaration::priority),
        named.mailboxes(),
        options(watch, writes),
        all(each -> each.declaration().acceptedGaps().stream()),
        digests);
  }

  private Declaration latestNamed() {
    Set<String> former = declarations().map(Declaration::formerly).collect(toSet());
    return declarations()
        .max(
            comparing((Declaration each) -> !former.contains(each.name()))
                .thenComparing(each -> !each.formerly().isEmpty())
                .thenComparing(each -> !each.name().equals(each.firstName())))
        .orElseThrow();
  }

  private static Stream<String> columns(Definition version) {
    Declaration declaration = version.declaration();
    return Stream.of(
            declaration.columns().stream(),
            declaration.watch().stream().filter(column -> !column.equals(Declaration.ALL)),
            conditionColumns(version))
        .flatMap(Function.identity());
  }

  /**
   * One condition can turn true while another stays so, which the combined one does not show. And
   * "*" would leave out what another version writes.
   */
  private Stream<String> watch(Definition version, List<String> writes) {
    if (!version.fires(Operation.UPDATE)) {
      return Stream.of();
    }
    return Stream.of(
            version.declaration().watch().stream(),
            conditions().size() > 1 ? conditionColumns(version) : Stream.<String>of(),
            version.watch().stream()
                .map(Column::name)
                .filter(column -> writes.stream().anyMatch(column::equalsIgnoreCase)))
        .flatMap(Function.identity());
  }

  private static Stream<String> conditionColumns(Definition version) {
    return Stream.ofNullable(version.when())
        .flatMap(condition -> condition.references().stream())
        .map(SqlExpression.Reference::column);
  }

  /** A condition may end in a comment, hence the line break. Too long a text filters nothing. */
  private String when() {
    List<String> conditions = conditions();
    if (conditions.size() == 1) {
      return conditions.get(0);
    }
    String any = conditions.stream().collect(joining("\n) OR (", "(", "\n)"));
    return conditions.stream().anyMatch(String::isBlank) || any.length() > SqlExpression.MAX_LENGTH
        ? ""
        : any;
  }

  private List<String> conditions() {
    return all(each -> Stream.of(each.declaration().when()));
  }

  /** What makes more calls or removes results needs the consent of every version. */
  private Set<Option> options(List<String> watch, List<String> writes) {
    Predicate<Declaration> coversAll =
        each -> each.watch().containsAll(watch) && each.writes().containsAll(writes);
    Predicate<Option> kept =
        option ->
            switch (option) {
              case STRICT, MARKS_ONLY -> declarations().anyMatch(each -> each.has(option));
              case REPEATABLE -> declarations().allMatch(each -> each.has(option));
              case CLEAR_ON_CHANGE ->
                  declarations().allMatch(coversAll.and(each -> each.has(option)));
            };
    return Stream.of(Option.values()).filter(kept).collect(toSet());
  }

  /** For a setting of which the hooks can follow only one: that of a version which has it. */
  private String any(Function<Declaration, String> setting) {
    return declarations().map(setting).max(Comparator.naturalOrder()).orElseThrow();
  }

  private List<String> all(Function<Definition, Stream<String>> part) {
    return versions.stream().flatMap(part).distinct().toList();
  }

  private Stream<Declaration> declarations() {
    return versions.stream().map(Definition::declaration);
  }
}
