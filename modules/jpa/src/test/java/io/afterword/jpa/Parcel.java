package io.afterword.jpa;

import jakarta.persistence.AttributeConverter;
import jakarta.persistence.AttributeOverride;
import jakarta.persistence.Column;
import jakarta.persistence.Convert;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Embedded;
import jakarta.persistence.EmbeddedId;
import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.Lob;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.Table;
import jakarta.persistence.Transient;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.Year;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.function.Supplier;
import org.hibernate.annotations.JdbcTypeCode;
import org.hibernate.type.SqlTypes;
import org.hibernate.type.YesNoConverter;

/** An entity with a field of every common kind. */
@Entity
@Table(name = "`parcel list`")
class Parcel extends Versioned {
  @EmbeddedId Code code;

  @Column(name = "`order`")
  String label;

  @Convert(converter = Reversed.class)
  String secretText;

  @Convert(converter = YesNoConverter.class)
  Boolean insured;

  @Enumerated Size ordinalSize;

  @Enumerated(EnumType.STRING)
  Size namedSize;

  @Embedded
  @AttributeOverride(name = "lat", column = @Column(name = "north"))
  Point destination;

  @ManyToOne(fetch = FetchType.LAZY)
  Courier courier;

  @ManyToOne(fetch = FetchType.LAZY)
  Parcel replaces;

  @ElementCollection List<String> notes = new ArrayList<>();
  @Transient String remark = "not stored";
  @Lob String manifest;
  @Lob byte[] photo;

  @JdbcTypeCode(SqlTypes.JSON)
  Map<String, Integer> counts;

  boolean fragile;
  short floors;
  char zone = 'a';
  float weight;
  BigDecimal price;
  UUID token;
  Instant sentAt;
  OffsetDateTime promisedAt;
  LocalDateTime packedAt;
  LocalDate dueOn;
  LocalTime cutOff;
  Date legacyAt;
  Year vintage;
  Locale language;

  @Column(columnDefinition = "TIMESTAMP(6) NULL")
  Instant scannedAt;

  @Column(columnDefinition = "TIMESTAMP(6) NULL")
  LocalDateTime signedAt;

  enum Size {
    SMALL,
    MEDIUM,
    LARGE
  }

  @Embeddable
  record Code(String depot, long serialNumber) {}

  @Embeddable
  record Point(Double lat, Double lon) {}

  @Entity(name = "Courier")
  static class Courier {
    @Id Long id;
    String name;

    public Long getId() {
      return id;
    }

    public String getName() {
      return name;
    }
  }

  /** Stands for a cipher: both sides are text, and null has a form of its own. */
  static class Reversed implements AttributeConverter<String, String> {
    @Override
    public String convertToDatabaseColumn(String text) {
      return text == null ? "none" : new StringBuilder(text).reverse().toString();
    }

    @Override
    public String convertToEntityAttribute(String stored) {
      return stored == null || stored.equals("none") ? null : convertToDatabaseColumn(stored);
    }
  }

  static Parcel random(long serial, Random random, Courier courier, Parcel earlier) {
    Parcel parcel = new Parcel();
    parcel.code = new Code("Köln", serial);
    if (serial == 0) {
      return parcel;
    }
    Supplier<Instant> moment =
        () ->
            Instant.ofEpochSecond(
                random.nextLong(100_000, 2_000_000_000), 1000L * random.nextInt(1_000_000));
    Supplier<LocalDateTime> local = () -> LocalDateTime.ofInstant(moment.get(), ZoneOffset.UTC);
    parcel.label = "it's \"📦\" \\" + random.nextInt();
    parcel.secretText = "pin " + random.nextInt();
    parcel.insured = random.nextBoolean();
    parcel.ordinalSize = Size.values()[random.nextInt(3)];
    parcel.namedSize = Size.values()[random.nextInt(3)];
    parcel.destination = new Point(random.nextDouble(), random.nextBoolean() ? null : 1e-9);
    parcel.courier = courier;
    parcel.replaces = earlier;
    parcel.manifest = "ü".repeat(random.nextInt(3000));
    parcel.photo = new byte[random.nextInt(100)];
    random.nextBytes(parcel.photo);
    parcel.counts = Map.of("pièces", random.nextInt());
    parcel.fragile = random.nextBoolean();
    parcel.floors = (short) random.nextInt();
    parcel.zone = (char) ('a' + random.nextInt(26));
    parcel.weight = random.nextInt(1000) / 8f;
    parcel.price = BigDecimal.valueOf(random.nextLong(), 2);
    parcel.token = UUID.nameUUIDFromBytes(parcel.photo);
    parcel.sentAt = moment.get();
    parcel.promisedAt = moment.get().atOffset(ZoneOffset.UTC);
    parcel.packedAt = local.get();
    parcel.dueOn = local.get().toLocalDate();
    parcel.cutOff = LocalTime.ofSecondOfDay(random.nextInt(86_400));
    parcel.legacyAt = Date.from(moment.get());
    parcel.vintage = Year.of(random.nextInt(1900, 2100));
    parcel.language = Locale.CANADA_FRENCH;
    parcel.scannedAt = moment.get();
    parcel.signedAt = local.get();
    return parcel;
  }
}
