package io.afterword.server;

import static java.util.Objects.requireNonNullElse;

import io.afterword.core.AfterwordException;
import io.afterword.core.spi.shared.Texts;
import io.afterword.server.config.ShellText;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The {@code afterword} command. */
@Command(
    name = "afterword",
    description = "Asynchronous triggers for MariaDB and PostgreSQL, from one configuration file.",
    synopsisSubcommandLabel = "COMMAND",
    versionProvider = Cli.Version.class,
    footer = {
      "  afterword init addresses --url jdbc:mariadb://127.0.0.1/shop --user shop",
      "  afterword run --config shop.conf",
      "  afterword status --config shop.conf"
    },
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:Success",
      "1:The operation failed or was refused",
      "2:Bad arguments, or a file that is wrong or does not fit the database",
      "3:The database cannot be reached, or refuses the account",
      "4:The question was not answered with yes; nothing was changed"
    })
public final class Cli extends WithHelp {
  static final List<Class<?>> COMMANDS =
      List.of(
          InitCommand.class,
          SetupCommands.Check.class,
          TryCommand.class,
          SetupCommands.Plan.class,
          SetupCommands.Install.class,
          RunCommand.class,
          StatusCommands.Status.class,
          StatusCommands.Describe.class,
          StatusCommands.Nodes.class,
          SwitchCommands.Pause.class,
          SwitchCommands.Resume.class,
          DeadLetterCommands.class,
          HistoryCommands.Runs.class,
          HistoryCommands.RowTimeline.class,
          HistoryCommands.Await.class,
          JobCommands.Replay.class,
          JobCommands.Backfill.class,
          JobCommands.class,
          HistoryCommands.Redeliver.class,
          SwitchCommands.DiscardPending.class,
          SwitchCommands.Capture.class,
          HistoryCommands.Forget.class,
          QueueCommands.class,
          StreamCommands.class,
          UninstallCommand.class,
          SetupCommands.Keys.class,
          Cli.Completion.class,
          CommandLine.HelpCommand.class);

  final Terminal terminal;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      description = "Show the version.")
  boolean version;

  private Cli(Terminal terminal) {
    this.terminal = terminal;
  }

  public static void main(String[] arguments) {
    System.exit(execute(Terminal.system(), arguments));
  }

  static int execute(Terminal terminal, String... arguments) {
    try {
      for (int i = 0; i < arguments.length; i++) {
        ShellText.intact("Argument " + (i + 1), arguments[i]);
      }
    } catch (IllegalArgumentException e) {
      return failed(e, terminal);
    }
    CommandLine line =
        parser(terminal, arguments)
            .setOut(terminal.out())
            .setErr(terminal.err())
            .registerConverter(Instant.class, Times::instant)
            .registerConverter(Duration.class, Times::duration)
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setUsageHelpWidth(100)
            .setUsageHelpLongOptionsMaxWidth(26)
            .setParameterExceptionHandler((error, given) -> misused(error))
            .setExecutionExceptionHandler((error, command, parsed) -> failed(error, terminal));
    int code = line.execute(arguments);
    terminal.out().flush();
    terminal.err().flush();
    return code;
  }

  /** Describing every command takes a good part of a short run, so a named one comes alone. */
  private static CommandLine parser(Terminal terminal, String... arguments) {
    String first = arguments.length == 0 ? "" : arguments[0];
    List<Class<?>> named =
        COMMANDS.stream()
            .filter(type -> type != Completion.class && type != CommandLine.HelpCommand.class)
            .filter(type -> type.getAnnotation(Command.class).name().equals(first))
            .toList();
    CommandLine line = new CommandLine(new Cli(terminal));
    (named.isEmpty() ? COMMANDS : named).forEach(line::addSubcommand);
    return line;
  }

  private static int misused(ParameterException error) {
    CommandLine command = error.getCommandLine();
    PrintWriter err = command.getErr();
    if (!command.getSubcommands().isEmpty()
        && String.valueOf(error.getMessage()).contains("Missing required subcommand")) {
      command.usage(err);
    } else {
      err.println(error.getMessage());
      CommandLine.UnmatchedArgumentException.printSuggestions(error, err);
      err.println("See `" + command.getCommandSpec().qualifiedName() + " --help`.");
    }
    return Failure.BAD_INPUT;
  }

  private static int failed(Exception error, Terminal terminal) {
    boolean expected =
        error instanceof Failure
            || error instanceof AfterwordException
            || Failure.codeOf(error) != Failure.FAILED;
    terminal.err().println(expected ? error.getMessage() : Texts.describe(error));
    if ("debug".equalsIgnoreCase(terminal.environment().get("AFTERWORD_LOG"))) {
      error.printStackTrace(terminal.err());
    }
    return Failure.codeOf(error);
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = Cli.class.getPackage().getImplementationVersion();
      return new String[] {"afterword " + requireNonNullElse(version, "(not packaged)")};
    }
  }

  @Command(
      name = "completion",
      description = "Print a completion script for bash and zsh.",
      footer = "  source <(afterword completion)")
  static final class Completion extends Subcommand {
    @Override
    public void run() {
      out().print(picocli.AutoComplete.bash("afterword", spec.root().commandLine()));
    }
  }
}
