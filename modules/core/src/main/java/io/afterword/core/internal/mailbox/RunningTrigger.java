package io.afterword.core.internal.mailbox;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.delivery.Dispatcher;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.trigger.BoundTrigger;
import java.util.Optional;
import java.util.Set;

/** One trigger and its mailboxes on this node, as background work sees them. */
public interface RunningTrigger {
  BoundTrigger<?> bound();

  /** Whether this node's owner group holds the trigger. */
  boolean isHeld();

  /** Whether its calls may start now. */
  boolean isOpen();

  Dispatcher dispatcher();

  Optional<MailboxGroup> mailboxGroup();

  /** Of all the mailbox groups that it has had here. */
  MailboxGroup.Tally tally();

  default Definition definition() {
    return bound().definition();
  }

  default String name() {
    return definition().name();
  }

  default int id() {
    return definition().mailboxIds().trigger();
  }

  default Set<Long> mailboxesHere() {
    return mailboxGroup().filter(group -> isHeld()).stream()
        .flatMap(group -> group.handles().stream())
        .map(MailboxHandle::mailboxId)
        .collect(toSet());
  }

  /** Work for a whole trigger is done by the node that runs its first mailbox. */
  default boolean leads() {
    return mailboxesHere().contains(definition().mailboxIds().first());
  }
}
