package io.afterword.webhook;

/** A setting that cannot work. The message starts with its name and holds no secret. */
public final class InvalidSettingException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  private final String setting;

  InvalidSettingException(String setting, String problem) {
    super(setting + ": " + problem);
    this.setting = setting;
  }

  /** The setting's name, such as {@code url} or {@code write-back.lat}. */
  public String setting() {
    return setting;
  }
}
