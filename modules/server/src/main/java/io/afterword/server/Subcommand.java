package io.afterword.server;

import java.io.PrintWriter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command that does something. */
@SuppressWarnings("NullAway.Init")
abstract class Subcommand extends WithHelp implements Runnable {
  @Spec CommandSpec spec;

  Terminal terminal() {
    return ((Cli) spec.root().userObject()).terminal;
  }

  PrintWriter out() {
    return terminal().out();
  }
}
