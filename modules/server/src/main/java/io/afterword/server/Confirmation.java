package io.afterword.server;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import picocli.CommandLine.Option;

/** Says what a command is about to do, and asks. */
final class Confirmation {
  @Option(
      names = {"-y", "--yes"},
      description = "Go ahead without asking.")
  boolean yes;

  void ask(Terminal terminal, String consequence) {
    terminal.err().println(consequence);
    if (yes) {
      return;
    }
    terminal.err().print("Go ahead? [y/N] ");
    terminal.err().flush();
    try {
      String answer = terminal.in().readLine();
      if (answer == null || !answer.strip().matches("(?i)y|yes")) {
        throw declined();
      }
    } catch (CharacterCodingException notYes) {
      throw declined();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Failure declined() {
    return new Failure(
        Failure.DECLINED, "Nothing was changed. To go ahead without the question, add --yes.");
  }
}
