package io.afterword.core.internal.akka;

import io.afterword.core.internal.mailbox.MailboxLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Gathers a mailbox's news behind one message. Akka stashes what arrives while an event is being
 * persisted, and unstashes it recursively, so a few hundred messages would overflow the stack.
 */
final class Inbox implements Mailbox.Command {
  private List<Consumer<MailboxLoop>> news = new ArrayList<>();

  /** True if the mailbox must be sent this inbox, as it has not been since it was last emptied. */
  synchronized boolean add(Consumer<MailboxLoop> item) {
    news.add(item);
    return news.size() == 1;
  }

  synchronized List<Consumer<MailboxLoop>> take() {
    List<Consumer<MailboxLoop>> taken = news;
    news = new ArrayList<>();
    return taken;
  }
}
