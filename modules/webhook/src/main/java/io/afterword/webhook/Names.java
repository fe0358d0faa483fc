package io.afterword.webhook;

/** The names of lookups, secrets and steps, which placeholders and URLs repeat. */
final class Names {
  private Names() {}

  static String checked(String setting, String name) {
    if (!name.matches("[\\w-]{1,40}")) {
      throw new InvalidSettingException(
          setting, "expected a name of 1 to 40 letters, digits, hyphens and underscores");
    }
    return name;
  }
}
