package io.afterword;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Declares a trigger on the table that the annotated record or class stands for. Fields map to
 * columns by name ({@code unitPrice} to {@code unit_price}), and only mapped columns are captured.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@Repeatable(AsyncTrigger.List.class)
public @interface AsyncTrigger {
  /** Identifies the trigger in its database: up to 40 letters, digits, hyphens and underscores. */
  String name();

  /** The name that the trigger had before. Its pending changes and its history carry over. */
  String formerly() default "";

  /** The table. By default the type's name in snake case. */
  String table() default "";

  /** The operations that fire. By default INSERT, plus UPDATE when {@link #watch} is given. */
  Operation[] on() default {};

  /** The columns whose change fires an update; {@code "*"} for all. */
  String[] watch() default {};

  /** The columns that {@link Outcome#update} may set. */
  String[] writes() default {};

  /** Those of {@link #writes} that are written even if someone else has edited them meanwhile. */
  String[] overwrites() default {};

  /** A SQL condition on {@code NEW} and {@code OLD}. The absent side reads as NULL. */
  String when() default "";

  /** Whether calling the handler again for old data is safe; replay and backfill need it. */
  boolean repeatable() default false;

  /** The foreign keys whose {@code CASCADE} and {@code SET NULL} are left uncaptured. */
  String[] acceptGaps() default {};

  /**
   * The associations of a JPA entity that are loaded before each call, such as {@code "customer"}
   * or {@code "lines.product"}.
   */
  String[] fetch() default {};

  /** The handler's exceptions, or their causes, that make a dead letter at once. */
  Class<? extends Throwable>[] failOn() default {};

  /** Those that mean that the service is down, as {@link Outcome#unavailable} does. */
  Class<? extends Throwable>[] unavailableOn() default {};

  /** The handler's class. The application supplies the instance. */
  Class<? extends TriggerHandler<?>> handler();

  /** Holds several triggers on one type. */
  @Documented
  @Retention(RetentionPolicy.RUNTIME)
  @Target(ElementType.TYPE)
  @interface List {
    AsyncTrigger[] value();
  }
}
