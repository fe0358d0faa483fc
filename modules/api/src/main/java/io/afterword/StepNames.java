package io.afterword;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.UUID;
import java.util.regex.Pattern;

/** The names of steps and callbacks, and the keys that follow from them. */
public final class StepNames {
  private static final Pattern NAME = Pattern.compile("[\\w.:-]{1,64}");

  private StepNames() {}

  /** Throws {@link IllegalArgumentException} unless the name is well formed. */
  public static String checked(String name) {
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "The name of a step or callback is 1 to 64 letters, digits and _ - . : but this is '%.80s'"
              .formatted(name));
    }
    return name;
  }

  /** A step's idempotency key. */
  public static String key(String changeId, String name) {
    return UUID.nameUUIDFromBytes((changeId + '/' + checked(name)).getBytes(UTF_8)).toString();
  }
}
