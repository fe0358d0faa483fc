package io.afterword.bench;

import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.Trigger;
import io.afterword.jpa.JpaTriggers;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import javax.sql.DataSource;
import org.hibernate.jpa.HibernatePersistenceConfiguration;
import org.jspecify.annotations.Nullable;

/** The job of {@link Sums}, as a trigger on a Hibernate entity. */
final class JpaWay {
  @Entity
  @Table(name = "sums")
  public static class SumEntity {
    @Id long id;
    long a;
    long b;

    @Column(updatable = false)
    @Nullable Long total;
  }

  private JpaWay() {}

  static void drain(Lab lab, int rows) throws Exception {
    Sums sums = new Sums(lab.database()).create();
    DataSource pool = lab.database().dataSource();
    try (EntityManagerFactory factory =
        new HibernatePersistenceConfiguration("bench")
            .managedClass(SumEntity.class)
            .property("hibernate.connection.datasource", pool)
            .createEntityManagerFactory()) {
      Growth.drainInserts(
          lab,
          sums,
          rows,
          adder -> JpaTriggers.of(factory).add(Afterword.builder(pool), trigger(adder)));
    }
  }

  private static Trigger<SumEntity> trigger(Adder adder) {
    return Trigger.named("sums", SumEntity.class)
        .watch("a", "b")
        .writes("total")
        .handle(
            change -> {
              SumEntity row = change.row();
              return Outcome.update("total", adder.add(row.id, row.a, row.b).join());
            });
  }
}
