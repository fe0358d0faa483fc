package io.afterword.jpa;

import jakarta.persistence.MappedSuperclass;
import jakarta.persistence.Version;

@MappedSuperclass
abstract class Versioned {
  @Version Integer version;
}
