/** Triggers on JPA entities. Every name and conversion comes from Hibernate's own metadata. */
@NullMarked
package io.afterword.jpa;

import org.jspecify.annotations.NullMarked;
