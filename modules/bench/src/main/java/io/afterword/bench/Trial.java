package io.afterword.bench;

import java.io.Serializable;

/**
 * One run of one contender. It is serialized to a new JVM, so a lambda may capture numbers, strings
 * and other serializable values, but not the {@link Rig}. It throws if a row is wrong.
 */
@FunctionalInterface
interface Trial extends Serializable {
  void run(Lab lab) throws Exception;
}
