package io.afterword.acceptance;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.afterword.core.AfterwordException;
import io.afterword.core.Operations;
import io.afterword.core.operations.Callbacks;
import io.afterword.core.operations.Callbacks.Receipt;
import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The service that {@link Checkout} calls. It sends each callback twice, some before it has
 * answered, and audits steps and callbacks by its own log and the table of payments.
 */
final class Bank implements AutoCloseable {
  private final TestDatabase db;
  private final Callbacks callbacks;
  private final HttpServer server;
  private final ExecutorService requests = Executors.newFixedThreadPool(8);
  private final ScheduledExecutorService senders = Executors.newScheduledThreadPool(4);
  private final Random random;
  private final Findings findings = new Findings();
  private final Map<String, Payment> payments = new HashMap<>();
  private final List<Payment> toSendAgain = new ArrayList<>();

  /** Odd while a commit may be one that the database is going to lose. */
  private int period;

  private static final class Payment {
    final String name;
    final Map<Integer, String> keys = new HashMap<>();
    final int[] calledIn = IntStream.range(0, Checkout.STEPS).map(step -> -1).toArray();

    /** The steps below this one have returned, and the database has kept them. */
    int finished;

    String token = "";

    /** The body of the callback that was accepted for good. */
    @Nullable String receipt;

    Payment(String name) {
      this.name = name;
    }
  }

  Bank(TestDatabase db, long seed) throws IOException {
    this.db = db;
    this.random = new Random(seed);
    db.execute(
        "CREATE TABLE payments (n INT AUTO_INCREMENT PRIMARY KEY, item INT, stamp INT, receipt CHAR(36))");
    callbacks = Operations.connect(db.dataSource()).callbacks();
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 500);
    server.createContext("/", this::answer);
    server.setExecutor(requests);
    server.start();
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /** From now on the database may lose commits, by a failover or a restore. */
  synchronized void databaseMayGoBack() {
    period++;
  }

  /** The callbacks that it may have lost are sent again. No others are. */
  synchronized void databaseIsSafe() {
    period++;
    toSendAgain.forEach(payment -> sendIn(0, payment));
    toSendAgain.clear();
  }

  /**
   * Waits until no payment is owed, or none has come for {@code patience}, and adds its findings.
   */
  void audit(Duration patience, Findings all) throws InterruptedException {
    String owed =
        """
        SELECT id, version FROM items
        LEFT JOIN (SELECT item, COUNT(DISTINCT stamp) n FROM payments GROUP BY item) p ON item = id
        WHERE %s AND IFNULL(n, 0) < version
        """
            .formatted(Checkout.WHEN);
    long paid = paid();
    long movedAt = System.nanoTime();
    while (!db.rows(owed).isEmpty() && System.nanoTime() - movedAt < patience.toNanos()) {
      Thread.sleep(200);
      movedAt = paid == paid() ? movedAt : System.nanoTime();
      paid = paid();
    }
    db.rows(owed).forEach(row -> all.add(Breach.CALLBACKS_LOST, "item and version " + row));
    Set<String> seen = new HashSet<>();
    for (List<@Nullable Object> row :
        db.rows("SELECT CONCAT(item, '/', stamp), receipt FROM payments")) {
      String name = String.valueOf(row.get(0));
      if (!seen.add(name) || !mayHaveAccepted(name, String.valueOf(row.get(1)))) {
        all.add(Breach.CALLBACKS_DOUBLED, "a second callback counted for " + name);
      }
    }
    synchronized (this) {
      all.addAll(findings);
    }
  }

  long paid() {
    return db.number("SELECT COUNT(*) FROM payments");
  }

  @Override
  public void close() {
    server.stop(0);
    requests.shutdownNow();
    senders.shutdownNow();
  }

  private synchronized boolean mayHaveAccepted(String name, String receipt) {
    Payment payment = payments.get(name);
    return payment != null && (payment.receipt == null || payment.receipt.equals(receipt));
  }

  /** The path is /item/stamp/step/key, and then a token if the step is the payment. */
  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      String[] path = exchange.getRequestURI().getPath().split("/", -1);
      Payment payment = called(path[1] + "/" + path[2], Integer.parseInt(path[3]), path[4]);
      if (path.length > 5 && isFirstToken(payment, path[5])) {
        if (random.nextInt(4) == 0) {
          send(payment);
        } else {
          sendIn(random.nextInt(30), payment);
        }
        sendIn(random.nextInt(60), payment);
      }
      exchange.sendResponseHeaders(204, -1);
    }
  }

  /** A call of one step proves that the step before it has returned. */
  private synchronized Payment called(String name, int step, String key) {
    Payment payment = payments.computeIfAbsent(name, Payment::new);
    if (step < payment.finished) {
      findings.add(Breach.STEPS_REPEATED, "step %s of item and stamp %s".formatted(step, name));
    }
    if (!payment.keys.computeIfAbsent(step, same -> key).equals(key)) {
      findings.add(Breach.DOUBLED, "step %s of %s had two keys".formatted(step, name));
    }
    if (step > 0 && period % 2 == 0 && payment.calledIn[step - 1] == period) {
      payment.finished = Math.max(payment.finished, step);
    }
    payment.calledIn[step] = period;
    return payment;
  }

  /** A repeated request gets no further callback, which would hide the loss of the first. */
  private synchronized boolean isFirstToken(Payment payment, String token) {
    boolean first = payment.token.isEmpty();
    payment.token = first ? token : payment.token;
    return first;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A callback that is not sent counts as lost.
  private void sendIn(int millis, Payment payment) {
    senders.schedule(() -> send(payment), millis, TimeUnit.MILLISECONDS);
  }

  private void send(Payment payment) {
    int began;
    synchronized (this) {
      began = period;
    }
    String body = UUID.randomUUID().toString();
    try {
      sent(payment, body, callbacks.deliver(payment.token, body), began);
    } catch (AfterwordException databaseIsDown) {
      sendIn(500, payment);
    }
  }

  private synchronized void sent(Payment payment, String body, Receipt receipt, int began) {
    if (period % 2 == 1) {
      toSendAgain.add(payment);
    } else if (period != began) {
      sendIn(0, payment);
    } else if (receipt == Receipt.ACCEPTED && payment.receipt != null) {
      findings.add(Breach.CALLBACKS_DOUBLED, "two callbacks were accepted for " + payment.name);
    } else if (receipt == Receipt.ACCEPTED) {
      payment.receipt = body;
    }
  }
}
