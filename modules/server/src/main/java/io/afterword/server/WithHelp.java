package io.afterword.server;

import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What every command and group of commands has. Its footer is its examples. */
@Command(footerHeading = "%nExamples:%n", sortOptions = false, abbreviateSynopsis = true)
abstract class WithHelp {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      order = Integer.MAX_VALUE,
      description = "Show this help.")
  boolean help;
}
