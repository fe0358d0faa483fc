package io.afterword.server.config;

import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueType;
import io.afterword.webhook.InvalidSettingException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One block of the file. A bad value is noted and read as absent, so that one pass finds every
 * problem. The keys that were asked for are the valid ones: {@link #finish} reports the others.
 */
final class Section {
  private static final ConfigObject EMPTY = ConfigFactory.empty().root();

  private final ConfigObject block;
  private final String path;
  private final Place place;
  private final Problems problems;
  private final @Nullable Section parent;
  private final Set<String> asked = new LinkedHashSet<>();
  private final Map<String, Section> children = new LinkedHashMap<>();

  private Section(
      ConfigObject block,
      String path,
      Place enclosing,
      Problems problems,
      @Nullable Section parent) {
    this.parent = parent;
    this.block = block;
    this.path = path;
    this.place = Place.of(block.origin(), enclosing);
    this.problems = problems;
  }

  static Section root(ConfigObject block, Path file) {
    return new Section(block, "", new Place(file.toString(), 0), new Problems(), null);
  }

  boolean has(String key) {
    return value(key) != null;
  }

  boolean isEmpty() {
    return block.isEmpty();
  }

  /** Whether the key is set to {@code null}, which otherwise reads as absent. */
  boolean isNull(String key) {
    return !has(key) && block.containsKey(key);
  }

  /** The {@code afterword} block. */
  Section top() {
    return parent == null ? this : parent.top();
  }

  boolean isBlock(String key) {
    return value(key) instanceof ConfigObject;
  }

  /** Notes a problem if the key is absent. */
  Section require(String key, String form) {
    if (!has(key)) {
      problem(key, "expected " + form + ", found nothing");
    }
    return this;
  }

  <T> Optional<T> get(String key, Function<ConfigValue, T> reader) {
    ConfigValue value = value(key);
    return value == null ? Optional.empty() : attempt(key, () -> reader.apply(value));
  }

  Optional<String> text(String key) {
    return get(key, Values::text);
  }

  /** Empty text if it is absent, which is a problem. */
  String text(String key, String form) {
    return require(key, form).text(key).orElse("");
  }

  Optional<Integer> integer(String key) {
    return get(key, value -> (int) Values.whole(value, Integer.MAX_VALUE));
  }

  Optional<Long> whole(String key) {
    return get(key, value -> Values.whole(value, Long.MAX_VALUE));
  }

  Optional<Integer> port(String key) {
    return integer(key)
        .filter(
            port -> check(port >= 0 && port <= 65_535, key, "expected 0 to 65535, found " + port));
  }

  Optional<Boolean> flag(String key) {
    return get(key, Values::flag);
  }

  Optional<Duration> duration(String key) {
    return get(key, Values::duration);
  }

  Optional<Long> bytes(String key) {
    return get(key, Values::bytes);
  }

  <E extends Enum<E>> Optional<E> choice(String key, Class<E> type) {
    return get(key, value -> Values.choice(value, type));
  }

  /** A relative path starts from the folder of the file that names it. */
  Optional<Path> file(String key) {
    return get(key, value -> path(key, value));
  }

  List<Path> files(String key) {
    return list(key, value -> path(key, value));
  }

  private Path path(String key, ConfigValue value) {
    return Path.of(placeOf(key).file()).resolveSibling(Values.text(value));
  }

  /** A single value is a list of one. */
  <T> List<T> list(String key, Function<ConfigValue, T> reader) {
    return get(key, value -> items(value).stream().map(reader).toList()).orElse(List.of());
  }

  List<String> texts(String key) {
    return list(key, Values::text);
  }

  /** An absent block is an empty one. */
  Section section(String key) {
    return children.computeIfAbsent(key, absent -> child(key, pathOf(key), value(key)));
  }

  /** The blocks of a list, or a single one. */
  List<Section> sections(String key) {
    List<Section> sections = new ArrayList<>();
    for (ConfigValue item : list(key, value -> value)) {
      String name = key + "[" + sections.size() + "]";
      sections.add(children.computeIfAbsent(name, absent -> child(key, pathOf(name), item)));
    }
    return sections;
  }

  /** The keys of a block where the user chooses them. */
  List<String> names() {
    return Values.keys(block).stream().filter(this::has).toList();
  }

  /** Passes on each text of a block where the user chooses the keys. */
  void eachText(BiConsumer<String, String> setter) {
    names().forEach(name -> set(name, Section::text, text -> setter.accept(name, text)));
  }

  /** Gives a key's value, if there is one, to a builder that may refuse it. */
  <T> void set(String key, BiFunction<Section, String, Optional<T>> reader, Consumer<T> setter) {
    reader.apply(this, key).ifPresent(value -> apply(key, () -> setter.accept(value)));
  }

  void apply(String key, Runnable step) {
    attempt(
        key,
        () -> {
          step.run();
          return key;
        });
  }

  /** Runs a builder's step, and notes its refusal against the key. */
  <T> Optional<T> attempt(String key, Supplier<T> step) {
    try {
      return Optional.of(step.get());
    } catch (InvalidSettingException e) {
      String problem = String.valueOf(e.getMessage()).substring(e.setting().length() + 2);
      problemAt(List.of(e.setting().split("\\.", 2)), problem);
    } catch (IllegalArgumentException e) {
      problem(key, String.valueOf(e.getMessage()));
    }
    return Optional.empty();
  }

  /** Points out a key that belongs one block further in. */
  void misplaced(String key, String inner) {
    check(!block.containsKey(key), key, "expected it inside " + inner + " { ... }");
  }

  boolean check(boolean holds, String key, String problem) {
    if (!holds) {
      problem(key, problem);
    }
    return holds;
  }

  /** The empty key is the block itself. */
  void problem(String key, String problem) {
    problems.add(placeOf(key), pathOf(key), problem);
  }

  /** Starts a message from the engine with the line of the first key that it mentions. */
  String locate(String message) {
    Place found =
        Stream.of(message.split("[^A-Za-z-]+")).flatMap(this::placesOf).findFirst().orElse(place);
    return found + ": " + (path.isEmpty() ? "" : path + ": ") + message;
  }

  /**
   * @throws BadFileException if anything is wrong so far
   */
  void finish() {
    reportUnknownKeys();
    problems.throwAny();
  }

  private void reportUnknownKeys() {
    for (String key : block.keySet()) {
      if (!asked.contains(key)) {
        problem(key, "unknown key; " + Problems.suggestion(key, asked));
      }
    }
    children.values().forEach(Section::reportUnknownKeys);
  }

  private void problemAt(List<String> keys, String problem) {
    String first = keys.get(0);
    if (keys.size() > 1 && block.get(first) instanceof ConfigObject) {
      section(first).problem(keys.get(1), problem);
    } else {
      problem(asked.contains(first) ? first : "", problem);
    }
  }

  private Stream<Place> placesOf(String key) {
    return block.containsKey(key)
        ? Stream.of(placeOf(key))
        : children.values().stream().flatMap(child -> child.placesOf(key));
  }

  private Section child(String key, String childPath, @Nullable ConfigValue value) {
    if (value != null && !(value instanceof ConfigObject)) {
      problem(key, "expected a block { ... }, found " + Values.kind(value));
      return new Section(EMPTY, childPath, place, new Problems(), this);
    }
    return new Section(
        value == null ? EMPTY : (ConfigObject) value, childPath, place, problems, this);
  }

  private @Nullable ConfigValue value(String key) {
    asked.add(key);
    ConfigValue value = block.get(key);
    return value == null || value.valueType() == ConfigValueType.NULL ? null : value;
  }

  private static List<ConfigValue> items(ConfigValue value) {
    return value instanceof ConfigList list ? list : List.of(value);
  }

  private Place placeOf(String key) {
    ConfigValue value = block.get(key);
    return value == null ? place : Place.of(value.origin(), place);
  }

  private String pathOf(String key) {
    return path.isEmpty() || key.isEmpty() ? path + key : path + "." + key;
  }
}
