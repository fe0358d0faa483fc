package io.afterword.core.internal.util;

/** Stores an enum constant as a small number. Stored enums may only grow at their end. */
public final class Codes {
  private static final ClassValue<Object[]> CONSTANTS =
      new ClassValue<>() {
        @Override
        protected Object[] computeValue(Class<?> type) {
          return type.getEnumConstants();
        }
      };

  private Codes() {}

  @SuppressWarnings("EnumOrdinal") // The stored-format test pins the order.
  public static int of(Enum<?> constant) {
    return constant.ordinal();
  }

  public static <E extends Enum<E>> E read(Class<E> type, int code) {
    return type.cast(CONSTANTS.get(type)[code]);
  }
}
