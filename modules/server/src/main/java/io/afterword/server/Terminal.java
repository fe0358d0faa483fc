package io.afterword.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.server.config.ShellText;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Everything that a command knows of its process. Results go to {@code out}, the rest to {@code
 * err}.
 *
 * @param interactive whether a person is watching, so that a line can be redrawn
 * @param onStop registers what to do when the process is told to end
 */
record Terminal(
    BufferedReader in,
    PrintWriter out,
    PrintWriter err,
    Map<String, String> environment,
    boolean interactive,
    Consumer<Runnable> onStop) {
  static Terminal system() {
    return new Terminal(
        new BufferedReader(new InputStreamReader(System.in, UTF_8.newDecoder())),
        new PrintWriter(System.out, true, UTF_8),
        new PrintWriter(System.err, true, UTF_8),
        System.getenv(),
        System.getProperty("afterword.tty") != null,
        Terminal::onSignal);
  }

  Optional<String> variable(String name) {
    return Optional.ofNullable(environment.get(name)).map(value -> ShellText.intact(name, value));
  }

  /** A requested stop that went well is a success, where the JVM would exit with 143. */
  private static void onSignal(Runnable stop) {
    Runnable hook =
        () -> {
          stop.run();
          Runtime.getRuntime().halt(0);
        };
    Runtime.getRuntime().addShutdownHook(new Thread(hook, "afterword-stop"));
  }
}
