package io.afterword.examples.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.examples.shop.OrderController.NewOrder;
import io.afterword.examples.shop.OrderController.OrderView;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import io.afterword.spring.test.AutoConfigureAfterwordKit;
import io.afterword.testkit.AfterwordKit;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.http.ResponseEntity;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.web.client.RestClient;

@SpringBootTest(
    webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
    properties = {"shop.carrier-latency=0s", "shop.bank-latency=1d", "spring.main.banner-mode=off"})
@AutoConfigureAfterwordKit
class ShopTest {
  @Autowired AfterwordKit kit;
  @Autowired Carrier carrier;
  @Autowired Bank bank;
  @LocalServerPort int port;

  @DynamicPropertySource
  static void useMariaDb(DynamicPropertyRegistry properties) {
    try (TestDatabase db = MariaDbServer.shared().newDatabase()) {
      properties.add("spring.datasource.url", db::url);
    }
  }

  private RestClient http() {
    return RestClient.create("http://127.0.0.1:" + port);
  }

  private ResponseEntity<OrderView> place(String postcode) {
    return http()
        .post()
        .uri("/orders")
        .body(new NewOrder("teapot", postcode))
        .retrieve()
        .toEntity(OrderView.class);
  }

  private OrderView show(ResponseEntity<OrderView> placed) {
    return http()
        .get()
        .uri(placed.getHeaders().getLocation().getPath())
        .retrieve()
        .body(OrderView.class);
  }

  /** Drains, and returns the reference of the one charge that this has led to. */
  private String charge() {
    Set<String> before = bank.references();
    kit.drain();
    List<String> added = bank.references().stream().filter(each -> !before.contains(each)).toList();
    assertThat(added).hasSize(1);
    return added.get(0);
  }

  @Test
  void anOrderIsAnsweredAtOnceAndFilledInLater() {
    ResponseEntity<OrderView> placed = place("LS1 4AP");
    assertThat(placed.getBody().trackingNumber()).isNull();

    kit.drain();

    OrderView later = show(placed);
    assertThat(later.trackingNumber()).isNotBlank();
    assertThat(later.shippingPrice()).isEqualTo("4.90");
  }

  @Test
  void aRepeatedCallBooksNothingMore() {
    int before = carrier.bookings();
    place("LS1 4AP");
    kit.drain();
    kit.redeliver("ship");
    assertThat(carrier.bookings()).isEqualTo(before + 1);
  }

  @Test
  void aPostcodeThatIsNotServedLeavesADeadLetter() {
    place("X1");
    kit.drain();
    assertThat(kit.deadLetters("ship"))
        .extracting("error")
        .containsExactly("The carrier does not serve this postcode");
  }

  @Test
  void anOrderIsPaidWhenTheBankCallsBackAndARepeatChangesNothing() {
    ResponseEntity<OrderView> placed = place("LS1 4AP");
    String reference = charge();
    assertThat(show(placed).payment()).isNull();

    bank.post(new Bank.Notice(reference, true));
    bank.post(new Bank.Notice(reference, false));
    kit.drain();

    assertThat(show(placed).payment()).isEqualTo("paid");
    assertThat(kit.query("SELECT id FROM bank_notices WHERE reference = ?", reference)).hasSize(1);
  }

  @Test
  void aCallbackIsRolledBackWithTheControllersTransaction() {
    ResponseEntity<OrderView> placed = place("LS1 4AP");
    String reference = charge();

    kit.execute("RENAME TABLE bank_notices TO away");
    assertThatThrownBy(() -> bank.post(new Bank.Notice(reference, false)))
        .hasMessageContaining("500");
    kit.execute("RENAME TABLE away TO bank_notices");
    bank.post(new Bank.Notice(reference, true));
    kit.drain();

    assertThat(show(placed).payment()).isEqualTo("paid");
  }

  @Test
  void aBankThatNeverCallsBackLeavesADeadLetter() {
    place("LS1 4AP");
    kit.advance(Duration.ofMinutes(59));
    assertThat(kit.deadLetters("pay")).isEmpty();
    kit.advance(Duration.ofMinutes(2));
    assertThat(kit.deadLetters("pay")).hasSize(1);
  }

  @Test
  void aCallbackWithAWrongTokenIsRefused() {
    assertThatThrownBy(
            () ->
                http()
                    .post()
                    .uri("/payments/wrong")
                    .body(new Bank.Notice("ch_1", true))
                    .retrieve()
                    .toBodilessEntity())
        .hasMessageContaining("404");
  }

  @Test
  void anOrderWithoutAPostcodeIsRefused() {
    assertThatThrownBy(() -> place(" ")).hasMessageContainingAll("400", "postcode needs");
  }
}
