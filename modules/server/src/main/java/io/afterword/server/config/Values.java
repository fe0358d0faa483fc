package io.afterword.server.config;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigUtil;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueFactory;
import io.afterword.core.spi.shared.Texts;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads single values. Each method throws {@link IllegalArgumentException} for a misfit. */
final class Values {
  private static final String KEY = "value";
  private static final Pattern NUMBER = Pattern.compile("-?[0-9.]+");

  private Values() {}

  /** As it was written, so a password of 007 keeps its zeros. */
  static String text(ConfigValue value) {
    if (value instanceof ConfigObject || value instanceof ConfigList) {
      throw new IllegalArgumentException("expected text, found " + kind(value));
    }
    return ShellText.intact("its value", value.atKey(KEY).getString(KEY));
  }

  static long whole(ConfigValue value, long max) {
    String text = scalar(value, "a whole number").replaceFirst("\\.0$", "");
    if (!text.matches("-?[0-9]{1,18}")) {
      throw expected("a whole number", value);
    } else if (Math.abs(Long.parseLong(text)) > max) {
      throw expected("at most " + max, value);
    }
    return Long.parseLong(text);
  }

  static double share(ConfigValue value) {
    String form = "a number from 0 to 1";
    String text = scalar(value, form);
    if (!text.matches("0?\\.[0-9]+|0|1(\\.0+)?")) {
      throw expected(form, value);
    }
    return Double.parseDouble(text);
  }

  static boolean flag(ConfigValue value) {
    return switch (scalar(value, "true or false").toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on" -> true;
      case "false", "no", "off" -> false;
      default -> throw expected("true or false", value);
    };
  }

  /** HOCON reads a bare 30 as milliseconds, which its writer rarely means. */
  static Duration duration(ConfigValue value) {
    String form = "a time with its unit, such as 500ms, 30s, 10m, 2h or 7d";
    String text = scalar(value, form);
    if (NUMBER.matcher(text).matches() && !text.equals("0")) {
      throw expected(form, value);
    }
    try {
      return ConfigValueFactory.fromAnyRef(text).atKey(KEY).getDuration(KEY);
    } catch (ConfigException e) {
      throw expected(form, value);
    }
  }

  static long bytes(ConfigValue value) {
    try {
      return value.atKey(KEY).getBytes(KEY);
    } catch (ConfigException | IllegalArgumentException e) {
      throw expected("a size such as 512KiB or 8MiB", value);
    }
  }

  static <E extends Enum<E>> E choice(ConfigValue value, Class<E> type) {
    List<String> words =
        Stream.of(type.getEnumConstants())
            .map(constant -> constant.name().toLowerCase(Locale.ROOT).replace('_', '-'))
            .toList();
    String form = "one of " + String.join(", ", words);
    int index = words.indexOf(scalar(value, form).toLowerCase(Locale.ROOT).replace('_', '-'));
    if (index < 0) {
      throw expected(form, value);
    }
    return type.getEnumConstants()[index];
  }

  /** JSON in which numbers keep their digits. */
  static String json(ConfigValue value) {
    return json(value, "");
  }

  private static String json(ConfigValue value, String member) {
    if (value instanceof ConfigObject object) {
      return keys(object).stream()
          .map(
              key ->
                  ConfigUtil.quoteString(key)
                      + ":"
                      + json(
                          requireNonNull(object.get(key)),
                          member.isEmpty() ? key : member + "." + key))
          .collect(joining(",", "{", "}"));
    } else if (value instanceof ConfigList list) {
      return list.stream().map(element -> json(element, member)).collect(joining(",", "[", "]"));
    }
    return switch (value.valueType()) {
      case NULL -> "null";
      case NUMBER -> jsonNumber(text(value), member);
      case STRING ->
          isLongNumber(value)
              ? jsonNumber(text(value), member)
              : ConfigUtil.quoteString(text(value));
      default -> text(value);
    };
  }

  /**
   * The parser takes a whole number past 64 bits for text; only its class shows that it had no
   * quotes.
   */
  private static boolean isLongNumber(ConfigValue value) {
    return value.getClass().getSimpleName().equals("Unquoted") && text(value).matches("-?\\d{19,}");
  }

  private static String jsonNumber(String text, String member) {
    if (!text.matches("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][+-]?\\d+)?")) {
      throw new IllegalArgumentException(
          "%s is no JSON number; put it in quotes to send it as text"
              .formatted(member.isEmpty() ? "the value" : "the value of " + member));
    }
    return text;
  }

  /** In the order of their lines. */
  static List<String> keys(ConfigObject object) {
    return object.entrySet().stream()
        .sorted(Map.Entry.comparingByKey())
        .sorted(Comparator.comparingInt(entry -> entry.getValue().origin().lineNumber()))
        .map(Map.Entry::getKey)
        .toList();
  }

  static String kind(ConfigValue value) {
    return switch (value.valueType()) {
      case OBJECT -> "a block";
      case LIST -> "a list";
      default -> "a single value";
    };
  }

  private static String scalar(ConfigValue value, String form) {
    if (value instanceof ConfigObject || value instanceof ConfigList) {
      throw new IllegalArgumentException("expected " + form + ", found " + kind(value));
    }
    return text(value).strip();
  }

  /** Only for the kinds of value that cannot be secrets. */
  private static IllegalArgumentException expected(String form, ConfigValue value) {
    String found =
        value instanceof ConfigObject || value instanceof ConfigList ? kind(value) : text(value);
    return new IllegalArgumentException(
        "expected " + form + ", found \"" + Texts.cut(found, 40) + "\"");
  }
}
