package io.afterword.spring.ledger;

import io.afterword.AsyncTrigger;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;

@Entity
@AsyncTrigger(name = "book", handler = TransactionsTest.Booking.class)
class Deposit {
  @Id
  @GeneratedValue(strategy = GenerationType.IDENTITY)
  Long id;

  int amountInCents = 5;
}
