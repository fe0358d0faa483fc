package io.afterword.bench;

import io.afterword.fixtures.JavaProcess;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Runs one trial in a new JVM, on a new database, and brings its figures back. */
final class Fork {
  private static final Pattern FIGURE =
      Pattern.compile("^figure\t(.+)\t(.+)\\R", Pattern.MULTILINE);

  private Fork() {}

  static Map<String, Double> run(Trial trial, MariaDbServer server, List<String> jvmOptions)
      throws IOException {
    try (TestDatabase database = server.newDatabase()) {
      try {
        return run(trial, database.name(), database.url(), jvmOptions);
      } finally {
        database.execute("DROP DATABASE " + database.name());
        if (database.number("SELECT @@log_bin") == 1) {
          database.execute("RESET MASTER");
        }
      }
    }
  }

  /** Runs a trial on a database that exists, and waits for its JVM to end. */
  static Map<String, Double> run(Trial trial, String database, String url, List<String> jvmOptions)
      throws IOException {
    Path file = Files.createTempFile("afterword", ".trial");
    try {
      try (ObjectOutputStream out = new ObjectOutputStream(Files.newOutputStream(file))) {
        out.writeObject(trial);
      }
      try (JavaProcess jvm =
          JavaProcess.start(jvmOptions, Fork.class, file.toString(), database, url)) {
        if (jvm.awaitExit() != 0) {
          throw new IllegalStateException(jvm.output());
        }
        return figuresIn(jvm.output());
      }
    } finally {
      Files.delete(file);
    }
  }

  @SuppressWarnings({"BanSerializableRead", "CatchAndPrintStackTrace"})
  public static void main(String[] arguments) {
    int status = 1;
    try (ObjectInputStream in =
        new ObjectInputStream(Files.newInputStream(Path.of(arguments[0])))) {
      Lab lab = new Lab(new TestDatabase(arguments[1], arguments[2]));
      ((Trial) in.readObject()).run(lab);
      lab.figures().forEach((name, value) -> System.out.println("figure\t" + name + "\t" + value));
      status = 0;
    } catch (Throwable e) {
      e.printStackTrace();
    }
    ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
    System.exit(status);
  }

  private static Map<String, Double> figuresIn(String output) {
    Map<String, Double> figures = new LinkedHashMap<>();
    FIGURE
        .matcher(output)
        .results()
        .forEach(line -> figures.put(line.group(1), Double.valueOf(line.group(2))));
    FIGURE.matcher(output).replaceAll("").lines().limit(20).forEach(System.err::println);
    return figures;
  }
}
