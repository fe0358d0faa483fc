package io.afterword.xml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.DateTimeException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class XmlTypeTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Mon, 04 Mar 2024 15:30:00 GMT         | 2024-03-04T15:30:00Z
          Mon, 4 Mar 2024 15:30:00 +0200        | 2024-03-04T13:30:00Z
          Mon,  4 Mar 2024 15:30:00 -0000 (UTC) | 2024-03-04T15:30:00Z
          04 Mar 2024 15:30 UT                  | 2024-03-04T15:30:00Z
          mon, 04 MAR 2024 15:30:00 utc         | 2024-03-04T15:30:00Z
          Mon, 04 Mar 2024 15:30:00 Z           | 2024-03-04T15:30:00Z
          Thu, 04 Jul 2024 15:30:00 EST         | 2024-07-04T20:30:00Z
          Thu, 04 Jul 2024 9:30:00 PDT          | 2024-07-04T16:30:00Z
          Monday, 04 March 2024 15:30:00 +02:00 | 2024-03-04T13:30:00Z
          Mon, 04 Mar 24 15:30:00 GMT           | 2024-03-04T15:30:00Z
          04 Mar 99 15:30:00 GMT                | 1999-03-04T15:30:00Z
          Mon, 04 Mar 2024 15:30:00             | 2024-03-04T15:30
          2024-03-04T15:30:00+0200              | 2024-03-04T13:30:00Z
          2024-03-04 15:30:00.5 +02:00          | 2024-03-04T13:30:00.500Z
          2024-03-04 15:30:00+02                | 2024-03-04T13:30:00Z
          2024-03-04 15:30:00 UTC               | 2024-03-04T15:30:00Z
          2024-03-04T15:30+01:00[Europe/Paris]  | 2024-03-04T14:30:00Z
          2024-03-04                            | 2024-03-04T00:00
          """)
  void timesAreReadAsFeedsAndExportsWriteThem(String text, String expected) {
    assertThat(XmlType.DATETIME.parse(text)).hasToString(expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Tue, 04 Mar 2024 15:30:00 GMT",
        "31 Feb 2024 15:30:00 GMT",
        "04 Mar 2024 15:30:00 IST",
        "04/03/2024 15:30"
      })
  void anImpossibleOrAmbiguousTimeIsRefused(String text) {
    assertThatThrownBy(() -> XmlType.DATETIME.parse(text)).isInstanceOf(DateTimeException.class);
  }
}
