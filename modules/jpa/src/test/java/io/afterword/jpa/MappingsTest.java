package io.afterword.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.core.StartupException;
import io.afterword.core.Trigger;
import jakarta.persistence.Column;
import jakarta.persistence.DiscriminatorValue;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embedded;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.IdClass;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.SecondaryTable;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.hibernate.annotations.ColumnTransformer;
import org.hibernate.annotations.Formula;
import org.hibernate.annotations.JdbcTypeCode;
import org.hibernate.boot.model.naming.PhysicalNamingStrategyStandardImpl;
import org.hibernate.type.SqlTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Hierarchies, identifiers and names, and the mappings that one row cannot serve. */
class MappingsTest extends JpaCase {
  private final List<Object> seen = new CopyOnWriteArrayList<>();

  @Entity(name = "Payment")
  static class Payment {
    @Id long id;
  }

  @Entity(name = "CardPayment")
  @DiscriminatorValue("card")
  static class CardPayment extends Payment {
    String lastDigits = "4242";
  }

  record LineKey(long payment, int position) {}

  @Entity(name = "Line")
  @IdClass(LineKey.class)
  static class Line {
    @Id @ManyToOne Payment payment;
    @Id int position = 3;
    String text = "tea";

    @Formula("position * 2")
    int twice;

    @Embedded
    @JdbcTypeCode(SqlTypes.JSON)
    Parcel.Point origin = new Parcel.Point(1.5, 2.5);
  }

  @Entity(name = "Spread")
  @SecondaryTable(name = "spread_more")
  static class Spread {
    @Id long id;

    @Column(table = "spread_more")
    String more;

    @ColumnTransformer(read = "UPPER(loud)")
    String loud;

    @ElementCollection List<String> tags;
  }

  private <T> Trigger<T> recording(String name, Class<T> type) {
    return Trigger.named(name, type)
        .handle(
            change -> {
              seen.add(change.row());
              return Outcome.done();
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"H2", "MariaDB", "PostgreSQL"})
  void aTriggerSeesTheRowsOfItsClassAndItsSubclasses(String database) {
    connect(database, Map.of(), Payment.class, CardPayment.class);
    start(
        recording("all", Payment.class),
        recording("cards", CardPayment.class).on(Operation.DELETE).when("1 = 0 OR OLD.id > 0"));
    db.execute(
        "INSERT INTO payment (dtype, id, last_digits) VALUES ('Payment', 1, NULL), ('card', 2, '0005')");
    drain();
    assertThat(seen)
        .<Class<?>>extracting(Object::getClass)
        .containsExactlyInAnyOrder(Payment.class, CardPayment.class);
    seen.clear();
    db.execute("DELETE FROM payment");
    drain();
    assertThat(seen).singleElement().extracting("lastDigits").isEqualTo("0005");
  }

  @Test
  void anIdClassAJsonEmbeddableAndAnotherNamingStrategyAreRead() {
    connect(
        "H2",
        Map.of(
            "hibernate.physical_naming_strategy",
            new PhysicalNamingStrategyStandardImpl(),
            "hibernate.default_schema",
            "PUBLIC"),
        Payment.class,
        CardPayment.class,
        Line.class);
    start(recording("lines", Line.class));
    Line line = new Line();
    line.payment = new CardPayment();
    line.payment.id = 9;
    persist(line.payment, line);
    drain();
    assertThat(errors()).isEmpty();
    assertThat(hibernate.getPersistenceUnitUtil().getIdentifier(seen.get(0)))
        .isEqualTo(new LineKey(9, 3));
    assertThat(seen.get(0)).extracting("text", "origin").containsExactly("tea", line.origin);
  }

  @Test
  void whatOneRowCannotServeIsRefused() {
    connect("H2", Map.of(), Spread.class);
    assertThatThrownBy(() -> start(recording("t", Spread.class).table("other").watch("tags")))
        .isInstanceOf(StartupException.class)
        .hasMessageContainingAll(
            "column more in a second table",
            "column loud through a @ColumnTransformer",
            "it names table other",
            "field tags has no column");
    assertThatThrownBy(() -> start(recording("t", Payment.class)))
        .hasMessageContaining("not an entity");
  }
}
