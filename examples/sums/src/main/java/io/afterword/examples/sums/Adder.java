package io.afterword.examples.sums;

import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.sql.PreparedStatement;

/** Asks the web service for a row's sum. */
public record Adder(HttpClient http, URI service) implements Handler<Sum> {
  @Override
  public Outcome handle(Change<Sum> change) throws IOException, InterruptedException {
    Sum sum = change.row();
    HttpRequest request =
        HttpRequest.newBuilder(service.resolve("/" + sum.a() + "/" + sum.b()))
            .header("Idempotency-Key", change.id())
            .build();
    int total = Integer.parseInt(http.send(request, HttpResponse.BodyHandlers.ofString()).body());
    // An update would do; counting the writes in SQL lets the demo prove that none is repeated.
    return Outcome.transaction(
        connection -> {
          try (PreparedStatement update =
              connection.prepareStatement(
                  "UPDATE demo_sums SET total = ?, writes = writes + 1 WHERE id = ?")) {
            update.setInt(1, total);
            update.setLong(2, sum.id());
            update.executeUpdate();
          }
        });
  }
}
