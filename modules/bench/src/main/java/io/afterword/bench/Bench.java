package io.afterword.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.PrintStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The command behind {@code bin/bench}. Markdown goes to standard output, progress to error. */
public final class Bench {
  private static final Pattern WORKLOAD_FILE = Pattern.compile("(\\w+)Workload\\.class");

  private Bench() {}

  public static void main(String[] arguments) throws Exception {
    System.exit(run(new PrintStream(System.out, true, UTF_8), arguments));
  }

  /** Returns 0 if every run ended with every row right, whether or not targets were met. */
  static int run(PrintStream out, String... arguments) throws Exception {
    Map<String, Workload> known = workloads();
    Options options;
    try {
      options = Options.parse(arguments);
      options.workloads().forEach(name -> requireKnown(name, known.keySet()));
    } catch (IllegalArgumentException e) {
      out.print(e.getMessage() + "\n\n" + Options.USAGE);
      return 2;
    }
    if (options.list()) {
      out.println(Options.USAGE);
      known.forEach((name, workload) -> out.printf("%-14s %s%n", name, workload.about()));
      return 0;
    }
    try (Rig rig = new Rig(options, out)) {
      for (String name : options.workloads().isEmpty() ? known.keySet() : options.workloads()) {
        rig.run(name, requireNonNull(known.get(name)));
      }
      return rig.finish() ? 0 : 1;
    }
  }

  private static void requireKnown(String name, Set<String> known) {
    if (!known.contains(name)) {
      throw new IllegalArgumentException(
          "Expected an option or one of the workloads " + known + ", found " + name);
    }
  }

  private static Map<String, Workload> workloads()
      throws IOException, URISyntaxException, ReflectiveOperationException {
    Path folder = Path.of(requireNonNull(Bench.class.getResource("Bench.class")).toURI());
    Map<String, Workload> found = new TreeMap<>();
    try (Stream<Path> files = Files.list(folder.getParent())) {
      for (Path file : files.toList()) {
        Matcher name = WORKLOAD_FILE.matcher(file.getFileName().toString());
        if (name.matches()) {
          Class<?> type = Class.forName("io.afterword.bench." + name.group(1) + "Workload");
          found.put(
              name.group(1).replaceAll("(?<=.)(?=[A-Z])", "-").toLowerCase(Locale.ROOT),
              type.asSubclass(Workload.class).getDeclaredConstructor().newInstance());
        }
      }
    }
    return found;
  }
}
