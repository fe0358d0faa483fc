package io.afterword.bench;

import java.io.Serializable;

/**
 * One benchmark. To add one, add a class named {@code SomethingWorkload} to this package: it is
 * found by its name, and run as {@code bin/bench something}.
 */
interface Workload extends Serializable {
  /** One line for {@code --list}. */
  String about();

  void run(Rig rig) throws Exception;
}
