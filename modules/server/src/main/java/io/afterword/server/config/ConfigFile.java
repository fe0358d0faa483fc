package io.afterword.server.config;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigOrigin;
import com.typesafe.config.ConfigResolveOptions;
import com.typesafe.config.ConfigResolver;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueFactory;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A HOCON or JSON file, and the environment that its substitutions draw on. */
public record ConfigFile(Path path, Map<String, String> environment) {
  private static final String ROOT = "afterword";
  private static final List<String> BLOCKS =
      List.of(
          "database", "http", "callbacks", "cluster", "tracing", "triggers", "queues", "streams");

  /** Captures a variable's name without the blocks around an include. */
  private static final Pattern UNRESOLVED =
      Pattern.compile("substitution to a value: \\$\\{(?:.*\\.(?=[A-Z]))?(.*)}");

  /** A parser's message up to its first quotation of more than one character. */
  private static final Pattern UNQUOTED = Pattern.compile("[^'(]*(?:'.'[^'(]*)?");

  /** Only the {@code database} block, so that operators need none of the services' secrets. */
  public DatabaseAccess database() {
    Section root = read(true);
    Section database = root.section("database");
    DatabaseAccess access = DatabaseAccess.read(database);
    database.finish();
    return access;
  }

  /** As {@link Configuration#names}, in any letter case, and with no need of the secrets either. */
  public Set<String> declaredNames() {
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    Config whole = HoconFile.parse(path).resolve(options().setAllowUnresolved(true));
    Map.of("triggers", "", "queues", "queue ", "streams", "stream ")
        .forEach(
            (block, prefix) -> {
              if (whole.getObject(ROOT).get(block) instanceof ConfigObject blocks) {
                blocks.keySet().forEach(name -> names.add(prefix + name));
              }
            });
    return names;
  }

  /** The values of the variables that the file uses, any of which may be a secret. */
  public Set<String> substitutedValues() {
    Set<String> values = new HashSet<>();
    HoconFile.parse(path).resolve(options(values::add));
    return values;
  }

  public Configuration configuration() {
    Section root = read(false);
    Configuration configuration = new Configuration(root);
    root.finish();
    return configuration;
  }

  private Section read(boolean databaseOnly) {
    try {
      Config whole = HoconFile.parse(path);
      ConfigResolveOptions options = options();
      Config resolved = whole.resolve(options.setAllowUnresolved(databaseOnly));
      for (String block : BLOCKS) {
        ConfigValue stray = resolved.root().get(block);
        if (stray != null) {
          throw bad(
              stray.origin(), block + ": expected it inside afterword { ... }, found it outside");
        }
      }
      if (!(resolved.root().get(ROOT) instanceof ConfigObject root)) {
        throw bad(
            path
                + ": expected a block afterword { ... }, found none; `afterword init` writes a starting file");
      }
      return Section.root(
          databaseOnly ? root.withOnlyKey("database").toConfig().resolve(options).root() : root,
          path);
    } catch (ConfigException e) {
      throw bad(e.origin(), explain(e));
    }
  }

  private ConfigResolveOptions options() {
    return options(value -> {});
  }

  private ConfigResolveOptions options(Consumer<String> onValue) {
    return ConfigResolveOptions.noSystem().appendResolver(new Environment(environment, onValue));
  }

  private static String explain(ConfigException e) {
    String prefix = e.origin() == null ? "" : e.origin().description() + ": ";
    String message = String.valueOf(e.getMessage()).replace(prefix, "");
    Matcher unresolved = UNRESOLVED.matcher(message);
    if (unresolved.find()) {
      return "the environment variable " + unresolved.group(1) + " is not set";
    }
    Matcher safe = UNQUOTED.matcher(message);
    String cause =
        message.startsWith("Key '") || !safe.lookingAt()
            ? "expected key = value"
            : safe.group().strip().replaceFirst("[,:][^,:']*$", "");
    return "not valid HOCON: "
        + cause
        + "; put text with punctuation in \"double quotes\" and lists in [brackets], and close every quote and brace";
  }

  private BadFileException bad(@Nullable ConfigOrigin origin, String problem) {
    return bad(Place.of(origin, new Place(path.toString(), 0)) + ": " + problem);
  }

  private static BadFileException bad(String problem) {
    return new BadFileException(List.of(problem));
  }

  private record Environment(Map<String, String> variables, Consumer<String> onValue)
      implements ConfigResolver {
    /** In an included file, the parser puts the blocks around the include before the name. */
    @Override
    public @Nullable ConfigValue lookup(String path) {
      String value =
          variables.getOrDefault(path, variables.get(path.substring(path.lastIndexOf('.') + 1)));
      Optional.ofNullable(value).ifPresent(onValue);
      return value == null ? null : ConfigValueFactory.fromAnyRef(value);
    }

    @Override
    public ConfigResolver withFallback(ConfigResolver fallback) {
      return this;
    }
  }
}
