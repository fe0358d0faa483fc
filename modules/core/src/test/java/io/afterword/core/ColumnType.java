package io.afterword.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Function;

/** A MariaDB column type, with a generator of SQL literals that include its extreme values. */
record ColumnType(String sql, boolean canBeKey, Function<Random, String> literal) {
  private static final String[] AWKWARD = {
    "",
    " ",
    "a ",
    "'",
    "\"",
    "\\",
    "\\\\n",
    "\0",
    "\n\t\u001f",
    "null",
    "?",
    "{x}",
    "%_",
    "0",
    "a,b",
    "[\"x\"]"
  };

  static final List<ColumnType> ALL =
      List.of(
          pick("TINYINT", "-128", "127", "0"),
          pick("BOOL", "0", "1", "5"),
          pick("SMALLINT UNSIGNED", "0", "65535"),
          pick("MEDIUMINT", "-8388608", "8388607"),
          pick("INT(8) ZEROFILL", "42", "0", "4294967295"),
          pick(
              "BIGINT", "-9223372036854775808", "9223372036854775807", "9223372036854775806", "-1"),
          pick(
              "BIGINT UNSIGNED",
              "18446744073709551615",
              "18446744073709551614",
              "9223372036854775808",
              "0"),
          pick("BIT(1)", "0", "1"),
          pick("BIT(64)", "18446744073709551615", "255", "0", "49"),
          pick("YEAR", "0", "1901", "2155"),
          pick(
              "DECIMAL(65,30)",
              "9".repeat(35) + "." + "9".repeat(30),
              "-0." + "0".repeat(29) + "1",
              "0",
              "1.5"),
          pick("DECIMAL(6,2) ZEROFILL", "1.5", "9999.99", "0"),
          pick("DECIMAL(65,0)", "9".repeat(65), "-" + "9".repeat(65), "9".repeat(64) + "8"),
          new ColumnType(
              "FLOAT",
              true,
              random ->
                  any(
                      random,
                      "16777216",
                      "0.1",
                      "3.402823466e38",
                      "1.4e-45",
                      "-1.17549435e-38",
                      "" + random.nextFloat())),
          pick("FLOAT(7,3)", "1234.567", "-0.001", "0.1"),
          new ColumnType(
              "DOUBLE",
              true,
              random ->
                  any(
                      random,
                      "1.7976931348623157e308",
                      "4.9e-324",
                      "0.1",
                      "-1e15",
                      "1e22",
                      "" + random.nextDouble())),
          pick("DOUBLE ZEROFILL", "0.30000000000000004", "7"),
          pick(
              "DATE",
              "'0000-00-00'",
              "'2020-00-01'",
              "'9999-12-31'",
              "'0001-01-01'",
              "'2024-02-29'"),
          pick(
              "TIME(6)",
              "'-838:59:59'",
              "'838:59:59.999999'",
              "'00:00:00'",
              "'24:00:00'",
              "'-00:00:00.000001'",
              "'12:30:00.5'"),
          pick(
              "DATETIME(6)",
              "'0000-00-00 00:00:00'",
              "'9999-12-31 23:59:59.999999'",
              "'2021-03-28 02:30:00'",
              "'1000-01-01 00:00:00.000001'"),
          pick("DATETIME", "'2020-05-00 01:02:03'", "'2020-05-05 10:00:00'"),
          pick(
              "TIMESTAMP(6) NULL",
              "'0000-00-00 00:00:00'",
              "FROM_UNIXTIME(1)",
              "FROM_UNIXTIME(2147483647.999999)",
              "FROM_UNIXTIME(1635642000.5)"),
          pick(
              "TIMESTAMP NULL",
              "'0000-00-00 00:00:00'",
              "FROM_UNIXTIME(86400)",
              "FROM_UNIXTIME(1700000000)"),
          pick("ENUM('2','1','é','','a''b')", "'2'", "'1'", "'é'", "''", "'a''b'"),
          pick("ENUM('b','é','1') CHARACTER SET binary", "'b'", "'é'", "'1'"),
          pick("SET('x','y','3')", "''", "'x,y'", "'3'", "'x,y,3'"),
          pick(
              "UUID",
              "'123e4567-e89b-12d3-a456-426614174000'",
              "'00000000-0000-0000-0000-000000000000'",
              "'ffffffff-ffff-4fff-bfff-ffffffffffff'"),
          pick("INET4", "'0.0.0.0'", "'192.0.2.1'"),
          pick("INET6", "'::'", "'2001:db8::1'", "'::ffff:192.0.2.1'"),
          text("VARCHAR(40) CHARACTER SET utf8mb4", true, "😀é漢\u2028"),
          text("VARCHAR(40) COLLATE utf8mb4_unicode_ci", true, "ßÆ\u00a0"),
          text("VARCHAR(40) COLLATE utf8mb4_nopad_bin", true, "😀A"),
          text("VARCHAR(40) COLLATE utf8mb4_uca1400_as_cs", true, "éE"),
          text("CHAR(40) CHARACTER SET latin1", true, "é€ÿ"),
          text("VARCHAR(40) CHARACTER SET cp1251", true, "Жя"),
          text("VARCHAR(40) CHARACTER SET utf16", true, "😀é"),
          text("CHAR(40) CHARACTER SET utf32", true, "😀"),
          text("VARCHAR(40) CHARACTER SET ucs2", true, "漢"),
          text("VARCHAR(40) CHARACTER SET gbk", true, "漢字"),
          text("VARCHAR(40) CHARACTER SET utf8mb3", true, "漢"),
          text("TINYTEXT CHARACTER SET ascii", false, "~"),
          text("LONGTEXT CHARACTER SET utf8mb4", false, "😀".repeat(3)),
          text("TEXT COMPRESSED CHARACTER SET utf8mb4", false, "z"),
          new ColumnType(
              "JSON",
              false,
              random ->
                  hex(
                      any(
                          random,
                          "null",
                          "{\"a\": [1, 2.50, \"\\u00e9\"]}",
                          "\"x\"",
                          "[".repeat(31) + "]".repeat(31)))),
          bytes("BINARY(4)", true, 4),
          bytes("VARBINARY(300)", true, 300),
          bytes("LONGBLOB", false, 5000),
          new ColumnType(
              "GEOMETRY",
              false,
              random ->
                  any(
                      random,
                      "ST_GeomFromText('POINT(1.5 -2)', 4326)",
                      "ST_GeomFromText('LINESTRING(0 0, 1e300 1)')")),
          new ColumnType("POINT", false, random -> "POINT(" + random.nextDouble() + ", 0)"));

  private static ColumnType pick(String sql, String... literals) {
    return new ColumnType(sql, true, random -> any(random, literals));
  }

  private static ColumnType text(String sql, boolean canBeKey, String special) {
    return new ColumnType(
        sql,
        canBeKey,
        random -> hex(any(random, special, "") + any(random, AWKWARD) + any(random, AWKWARD)));
  }

  private static ColumnType bytes(String sql, boolean canBeKey, int maxLength) {
    return new ColumnType(
        sql,
        canBeKey,
        random -> {
          byte[] bytes = new byte[random.nextInt(maxLength + 1)];
          random.nextBytes(bytes);
          return "X'" + HexFormat.of().formatHex(bytes) + "'";
        });
  }

  private static String hex(String text) {
    return "_utf8mb4 X'" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "'";
  }

  private static String any(Random random, String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  @Override
  public String toString() {
    return sql;
  }
}
