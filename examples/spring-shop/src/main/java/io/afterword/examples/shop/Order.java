package io.afterword.examples.shop;

import io.afterword.AsyncTrigger;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

@Entity(name = "ShopOrder")
@Table(name = "orders")
@AsyncTrigger(
    name = "ship",
    writes = {"trackingNumber", "shippingPrice"},
    handler = Shipper.class)
@AsyncTrigger(
    name = "pay",
    writes = {"payment", "paymentReference"},
    handler = Cashier.class)
class Order {
  @Id
  @GeneratedValue(strategy = GenerationType.IDENTITY)
  @Nullable Long id;

  String item = "";
  String postcode = "";

  // Only the triggers set these, so saving an older copy of the order cannot erase them.
  @Column(updatable = false)
  @Nullable String trackingNumber;

  @Column(updatable = false)
  @Nullable BigDecimal shippingPrice;

  @Column(updatable = false)
  @Nullable String payment;

  @Column(updatable = false)
  @Nullable String paymentReference;
}
