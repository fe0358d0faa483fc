package io.afterword.examples.shop;

import io.afterword.core.Operations;
import io.afterword.core.operations.Callbacks;
import io.afterword.core.operations.Callbacks.Receipt;
import java.sql.Connection;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Takes the bank's callbacks. The token in the URL is the proof that one is the bank's. */
@RestController
class PaymentController {
  private final Callbacks callbacks;
  private final JdbcTemplate jdbc;

  PaymentController(Operations operations, JdbcTemplate jdbc) {
    this.callbacks = operations.callbacks();
    this.jdbc = jdbc;
  }

  /** The callback and the entry in the books commit together, and a repeat adds neither. */
  @PostMapping("/payments/{token}")
  @Transactional
  void take(@PathVariable String token, @RequestBody Bank.Notice notice) {
    String state = notice.paid() ? "paid" : "declined";
    Receipt receipt =
        jdbc.execute((Connection connection) -> callbacks.deliver(connection, token, state));
    if (receipt == Receipt.UNKNOWN) {
      throw new ResponseStatusException(HttpStatus.NOT_FOUND, "No payment awaits this");
    } else if (receipt == Receipt.ACCEPTED) {
      jdbc.update(
          "INSERT INTO bank_notices (reference, paid) VALUES (?, ?)",
          notice.reference(),
          notice.paid());
    }
  }
}
