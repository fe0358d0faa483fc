package io.afterword.bench;

import io.afterword.fixtures.JavaProcess;
import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Runs one trial in a new JVM, and brings its figures back. */
final class Fork {
  private static final Pattern FIGURE =
      Pattern.compile("^figure\t(.+)\t(.+)\\R", Pattern.MULTILINE);

  private Fork() {}

  static Map<String, Double> run(Trial trial, TestDatabase database, List<String> jvmOptions) {
    try (JavaProcess jvm =
        JavaProcess.start(jvmOptions, Fork.class, save(trial), database.name(), database.url())) {
      if (jvm.awaitExit() != 0) {
        throw new IllegalStateException(jvm.output());
      }
      return figuresIn(jvm.output());
    }
  }

  private static String save(Trial trial) {
    try {
      Path file = Files.createTempFile("afterword", ".trial");
      file.toFile().deleteOnExit();
      try (ObjectOutputStream out = new ObjectOutputStream(Files.newOutputStream(file))) {
        out.writeObject(trial);
      }
      return file.toString();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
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
    FIGURE
        .matcher(output)
        .replaceAll("")
        .lines()
        .limit(20)
        .map(line -> line.substring(0, Math.min(300, line.length())))
        .forEach(System.err::println);
    return figures;
  }
}
