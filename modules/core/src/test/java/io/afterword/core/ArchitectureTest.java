package io.afterword.core;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CODE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.afterword");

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
  void eachDatabaseStaysInItsOwnPackage() {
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
        .resideInAPackage("org.mariadb..")
        .check(CODE);
    noClasses()
        .that()
        .resideInAnyPackage(
            "..model..",
            "..sql..",
            "..store..",
            "..guard..",
            "..delivery..",
            "..mailbox..",
            "..engine..",
            "..internal.akka..",
            "..internal.h2..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("..internal.mariadb..")
        .check(CODE);
    noClasses()
        .that()
        .resideInAnyPackage(
            "..model..",
            "..sql..",
            "..store..",
            "..guard..",
            "..delivery..",
            "..mailbox..",
            "..engine..",
            "..internal.akka..",
            "..internal.mariadb..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("..internal.h2..")
        .check(CODE);
  }

  @Test
  void layersPointOneWay() {
    List<String> upward =
        List.of("model", "sql", "store", "guard", "delivery", "mailbox", "akka", "engine");
    for (int i = 0; i < upward.size() - 1; i++) {
      String[] above =
          upward.subList(i + 1, upward.size()).stream()
              .map(layer -> "..internal." + layer + "..")
              .toArray(String[]::new);
      noClasses()
          .that()
          .resideInAPackage("..internal." + upward.get(i) + "..")
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(above)
          .check(CODE);
    }
  }
}
