package io.afterword.server;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Says what a command is about to do, and asks. */
@SuppressWarnings("NullAway.Init")
final class Confirmation {
  @Option(
      names = {"-y", "--yes"},
      description = "Go ahead without asking.")
  boolean yes;

  @Spec(Spec.Target.MIXEE)
  CommandSpec command;

  void ask(String consequence) {
    Terminal terminal = ((Subcommand) command.userObject()).terminal();
    terminal.err().println(consequence);
    if (yes) {
      return;
    }
    terminal.err().print("Go ahead? [y/N] ");
    terminal.err().flush();
    try {
      String answer = terminal.in().readLine();
      if (answer != null && answer.strip().matches("(?i)y|yes")) {
        return;
      }
    } catch (CharacterCodingException e) {
      // That is no yes either.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    throw new Failure(
        Failure.DECLINED, "Nothing was changed. To go ahead without the question, add --yes.");
  }
}
