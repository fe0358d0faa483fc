package io.afterword.examples.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.examples.shop.OrderController.NewOrder;
import io.afterword.examples.shop.OrderController.OrderView;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import io.afterword.spring.test.AutoConfigureAfterwordKit;
import io.afterword.testkit.AfterwordKit;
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
    properties = {"shop.carrier-latency=0s", "spring.main.banner-mode=off"})
@AutoConfigureAfterwordKit
class ShopTest {
  @Autowired AfterwordKit kit;
  @Autowired Carrier carrier;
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

  @Test
  void anOrderIsAnsweredAtOnceAndFilledInLater() {
    ResponseEntity<OrderView> placed = place("LS1 4AP");
    assertThat(placed.getBody().trackingNumber()).isNull();

    kit.drain();

    OrderView later =
        http()
            .get()
            .uri(placed.getHeaders().getLocation().getPath())
            .retrieve()
            .body(OrderView.class);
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
  void anOrderWithoutAPostcodeIsRefused() {
    assertThatThrownBy(() -> place(" ")).hasMessageContainingAll("400", "postcode needs");
  }
}
