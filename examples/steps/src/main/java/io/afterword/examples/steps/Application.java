package io.afterword.examples.steps;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.AsyncTrigger;
import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.core.Afterword;
import java.time.Duration;
import java.util.UUID;

/** The application. Its services print each call that they get. */
public final class Application {
  static final String TABLE =
      "CREATE TABLE orders (id INT PRIMARY KEY, cents INT, payment VARCHAR(20), parcel VARCHAR(20))";

  @AsyncTrigger(
      name = "checkout",
      table = "orders",
      writes = {"payment", "parcel"},
      handler = Checkout.class)
  public record Order(int id, int cents) {}

  /** Charges, and then ships. The pause gives the demo time to kill the process in between. */
  public record Checkout(Duration pause) implements Handler<Order> {
    @Override
    public Outcome handle(Change<Order> change) throws Exception {
      String payment = change.step("charge", String.class, key -> call("bank"));
      System.out.println("> handler: has payment " + payment + ", and is between the steps");
      Thread.sleep(pause.toMillis());
      String parcel = change.step("ship", String.class, key -> call("carrier"));
      return Outcome.update("payment", payment).and("parcel", parcel);
    }
  }

  private Application() {}

  /** Takes the database's URL and the pause in seconds. */
  public static void main(String[] arguments) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(arguments[0]);
    Afterword.builder(pool)
        .entity(Order.class)
        .handler(new Checkout(Duration.ofSeconds(Long.parseLong(arguments[1]))))
        .start();
    System.out.println("ready");
  }

  /** Each call gets another answer, so a repeat would show. */
  private static String call(String service) {
    String answer = UUID.randomUUID().toString().substring(0, 8);
    System.out.println("> " + service + ": called, and answers " + answer);
    return answer;
  }
}
