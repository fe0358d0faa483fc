package io.afterword.server;

import io.afterword.core.Operations;
import io.afterword.core.operations.TriggerStatus;
import io.afterword.messaging.Message;
import io.afterword.messaging.Messaging;
import io.afterword.messaging.QueueStatus;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "queues",
    description = "Operate queues. Each subscriber is also the trigger QUEUE-SUBSCRIBER.",
    subcommands = {
      QueueCommands.Listing.class,
      QueueCommands.Send.class,
      QueueCommands.Stop.class,
      QueueCommands.Start.class,
      QueueCommands.Unsubscribe.class,
      QueueCommands.Drop.class
    },
    footer = {"  afterword queues list", "  afterword queues send orders '{\"total\": 120}'"})
@SuppressWarnings("NullAway.Init")
final class QueueCommands extends WithHelp {
  @Command(
      name = "list",
      description = "List the queues and their backlogs.",
      footer = "  afterword queues list")
  static final class Listing extends OperatingCommand.OnMessaging {
    @Override
    void run(Messaging messaging) {
      print(
          messaging.queues().list(),
          "No queues.",
          new TextTable<QueueStatus>()
              .column("queue", QueueStatus::name)
              .column("format", QueueStatus::format)
              .column("stopped", QueueStatus::stopped)
              .column("waiting", QueueStatus::depth)
              .column("dead", QueueStatus::dead)
              .column(
                  "subscribers",
                  queue -> queue.subscribers().stream().map(TriggerStatus::name).toList()));
    }
  }

  abstract static class OnQueue extends OperatingCommand.OnMessaging {
    @Parameters(index = "0", paramLabel = "QUEUE", description = "The queue's name.")
    String queue;
  }

  @Command(
      name = "send",
      description = "Send one message.",
      footer = "  afterword queues send orders - --key customer-7 < order.json")
  static final class Send extends OnQueue {
    @Parameters(
        index = "1",
        paramLabel = "BODY",
        description = "The message, or - for standard input.")
    String body;

    @Option(
        names = "--key",
        paramLabel = "KEY",
        description = "Messages with one key are handled in order.")
    @Nullable String key;

    @Option(names = "--delay", paramLabel = "TIME", description = "Handle it no sooner.")
    Duration delay = Duration.ZERO;

    @Option(names = "--expiry", paramLabel = "TIME", description = "Handle it no later.")
    @Nullable Duration expiry;

    @Option(names = "--priority", paramLabel = "N", description = "Higher goes first. Default: 0.")
    int priority;

    @Override
    void run(Messaging messaging) {
      try (Connection connection = pool.getConnection()) {
        Message message =
            Message.of(body.equals("-") ? input() : body).delay(delay).priority(priority);
        message = key == null ? message : message.orderingKey(key);
        messaging
            .queues()
            .send(connection, queue, expiry == null ? message : message.expiry(expiry));
      } catch (SQLException | IOException e) {
        throw new Failure("Cannot send to queue " + queue + ": " + e.getMessage());
      }
      print(Map.of("sent", 1), "Sent.");
    }

    private String input() throws IOException {
      StringWriter text = new StringWriter();
      try {
        terminal().in().transferTo(text);
      } catch (CharacterCodingException e) {
        throw Failure.badInput(
            "Standard input is not UTF-8, so nothing was sent; convert it, as with `iconv -f latin1 -t utf-8`.");
      }
      return text.toString().replaceFirst("^\uFEFF", "");
    }
  }

  @Command(
      name = "stop",
      description = "Pause all subscribers. Messages can still be sent.",
      footer = "  afterword queues stop orders")
  static final class Stop extends OnQueue {
    @Override
    void run(Messaging messaging) {
      messaging.queues().stop(queue);
      print(Map.of("stopped", true), "Stopped " + queue + ".");
    }
  }

  @Command(
      name = "start",
      description = "Resume all subscribers.",
      footer = "  afterword queues start orders")
  static final class Start extends OnQueue {
    @Override
    void run(Messaging messaging) {
      messaging.queues().start(queue);
      print(Map.of("stopped", false), "Started " + queue + ".");
    }
  }

  @Command(
      name = "unsubscribe",
      description = "Remove a subscriber that no engine is running.",
      footer = "  afterword queues unsubscribe orders audit")
  static final class Unsubscribe extends OnQueue {
    @Parameters(index = "1", paramLabel = "SUBSCRIBER", description = "The subscriber's name.")
    String subscriber;

    @Mixin Confirmation confirmation = new Confirmation();

    @Override
    void run(Messaging messaging) {
      TriggerStatus status = Operations.connect(pool).triggers().status(queue + "-" + subscriber);
      confirmation.ask(loss("subscriber " + subscriber, status.pending(), status.dead()));
      messaging.queues().unsubscribe(queue, subscriber, status.pending() + status.dead() > 0);
      printRemoved(status.name());
    }
  }

  @Command(
      name = "drop",
      description = "Remove a queue that no engine is running.",
      footer = "  afterword queues drop orders")
  static final class Drop extends OnQueue {
    @Mixin Confirmation confirmation = new Confirmation();

    @Override
    void run(Messaging messaging) {
      QueueStatus status = messaging.queues().status(queue);
      confirmation.ask(loss("queue " + queue, status.depth(), status.dead()));
      messaging.queues().drop(queue, status.depth() + status.dead() > 0);
      printRemoved(queue);
    }
  }

  private static String loss(String subject, long waiting, long dead) {
    return "This removes %s, with %s and %s."
        .formatted(
            subject,
            TextTable.count(waiting, "waiting message"),
            TextTable.count(dead, "dead letter"));
  }
}
