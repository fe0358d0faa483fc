package io.afterword.core;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Holds docs/architecture.md. The other modules are built later, so it reads their source. */
class ArchitectureTest {
  private static final Path ROOT = Path.of(System.getProperty("afterword.root"));
  private static final String INTERNAL = "io.afterword.core.internal.";
  private static final List<String> UPWARD =
      List.of(
          ("util schema mapping change jdbc dialect holdup store trigger limit guard writeback"
                  + " delivery mailbox install jobs retention counters cluster admin akka engine")
              .split(" "));
  private static final List<String> DATABASES = List.of("mariadb", "postgres", "h2");

  /** They start the engine, which uses the plain types beside them. Users know their package. */
  private static final Set<String> ENTRY_POINTS =
      Set.of("Afterword", "AfterwordBuilder", "Installation", "Operations", "Trigger");

  private static final Pattern CLASS_NAME =
      Pattern.compile("(io\\.afterword(?:\\.[a-z0-9]+)*)\\.[A-Z]");
  private static final Pattern COMMENT = Pattern.compile("(?ms)^\\s*(/\\*.*?\\*/|//[^\\n]*)");
  private static final Pattern OUR_SQL =
      Pattern.compile(
          "(FROM|INTO|UPDATE|JOIN|TABLE)\\s+afterword_|\"\\s*afterword_(outbox|journal|waiting|run)\\s*\"");
  private static final JavaClasses CODE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.afterword");
  private static final List<Source> SOURCES = new ArrayList<>();

  private record Source(String module, boolean isMain, String inPackage, String name, String text) {
    String code() {
      return COMMENT.matcher(text).replaceAll("");
    }

    /** The other packages of ours that it names. */
    Set<String> uses() {
      return CLASS_NAME
          .matcher(code())
          .results()
          .map(found -> found.group(1))
          .filter(used -> !used.equals(inPackage))
          .collect(toSet());
    }

    @Override
    public String toString() {
      return inPackage + "." + name;
    }
  }

  @BeforeAll
  static void readSources() throws IOException {
    Pattern place = Pattern.compile("([^/]+)/src/(main|test)/java/(.+)/([^/]+)\\.java");
    // Only src is walked, since other builds change their target folders meanwhile.
    for (File module : ROOT.resolve("modules").toFile().listFiles(File::isDirectory)) {
      try (Stream<Path> files = Files.walk(module.toPath().resolve("src"))) {
        for (Path file : files.toList()) {
          Matcher found = place.matcher(ROOT.resolve("modules").relativize(file).toString());
          if (found.matches()) {
            SOURCES.add(
                new Source(
                    found.group(1),
                    found.group(2).equals("main"),
                    found.group(3).replace('/', '.'),
                    found.group(4),
                    Files.readString(file)));
          }
        }
      }
    }
  }

  @Test
  void thePackagesOfAllModulesFormNoCycle() {
    Map<String, Set<String>> uses = new HashMap<>();
    main()
        .filter(
            source ->
                !(source.inPackage.equals("io.afterword.core")
                    && ENTRY_POINTS.contains(source.name)))
        .forEach(
            source ->
                uses.computeIfAbsent(source.inPackage, same -> new HashSet<>())
                    .addAll(source.uses()));
    assertThat(uses).containsKeys("io.afterword.server", INTERNAL + "store");

    // Takes away each package that uses none of those left. Only a cycle keeps any.
    for (int round = uses.size(); round > 0; round--) {
      uses.values().removeIf(used -> Collections.disjoint(used, uses.keySet()));
    }

    assertThat(uses).isEmpty();
  }

  @Test
  void eachPackageOfCoreUsesOnlyThoseBelowItAndNoDatabase() {
    main()
        .forEach(
            source -> {
              String own = source.inPackage.replace(INTERNAL, "");
              List<String> allowed =
                  DATABASES.contains(own)
                      ? UPWARD.subList(0, UPWARD.indexOf("dialect") + 1)
                      : source.inPackage.startsWith(INTERNAL)
                          ? UPWARD.subList(0, UPWARD.indexOf(own))
                          : UPWARD;
              assertThat(
                      source.uses().stream()
                          .filter(used -> used.startsWith(INTERNAL))
                          .map(used -> used.replace(INTERNAL, ""))
                          .toList())
                  .as("%s", source)
                  .allMatch(allowed::contains);
            });
  }

  @Test
  void eachPackageStatesItsSubjectAndTheDocsListThoseOfCore() throws IOException {
    Set<String> packages = main().map(Source::inPackage).collect(toSet());
    assertThat(
            main()
                .filter(
                    source -> source.name.equals("package-info") && source.text.startsWith("/**"))
                .map(Source::inPackage)
                .collect(toSet()))
        .isEqualTo(packages);
    assertThat(Files.readString(ROOT.resolve("docs/architecture.md")))
        .contains(
            packages.stream()
                .filter(name -> name.startsWith(INTERNAL))
                .map(name -> "`" + name.replace(INTERNAL, "") + "`")
                .toList());
  }

  @Test
  void sqlOnOurTablesIsInStoreOrInADatabasesPackage() {
    // The audit, the benchmarks and the fixtures look at the tables from outside, as tests do.
    assertThat(
            main()
                .filter(
                    source -> !Set.of("acceptance", "bench", "fixtures").contains(source.module))
                .filter(source -> OUR_SQL.matcher(source.code()).find())
                .map(Source::inPackage)
                .distinct())
        .containsExactlyInAnyOrder(
            INTERNAL + "store", INTERNAL + "mariadb", INTERNAL + "postgres", INTERNAL + "h2");
  }

  @Test
  void noOtherModuleUsesCoresInternals() {
    assertThat(SOURCES)
        .anyMatch(source -> source.module.equals("messaging"))
        .filteredOn(source -> !source.module.equals("core"))
        .noneMatch(source -> source.text.contains(INTERNAL));
  }

  @Test
  void theApiNeedsTheJdkAlone() {
    classes()
        .that()
        .resideInAPackage("io.afterword")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage("io.afterword", "java..", "org.jspecify..")
        .check(CODE);
  }

  @Test
  void akkaStaysInOnePackageTree() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..internal.akka..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("akka..", "scala..", "slick..", "com.typesafe..")
        .check(CODE);
  }

  @Test
  void aDriverIsNamedOnlyByItsDatabasesPackage() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..internal.h2..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.h2..")
        .check(CODE);
    noClasses()
        .that()
        .resideInAPackage("io.afterword.core..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.mariadb..", "org.postgresql..")
        .check(CODE);
  }

  private static Stream<Source> main() {
    return SOURCES.stream().filter(Source::isMain);
  }
}
