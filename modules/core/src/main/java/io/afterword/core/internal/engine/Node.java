package io.afterword.core.internal.engine;

import io.afterword.core.internal.delivery.Facilities;
import io.afterword.core.internal.mailbox.MailboxGroup;
import java.util.List;

/** A running engine, as its background work sees it. */
public record Node(
    Facilities facilities,
    MailboxGroup.Identity identity,
    List<TriggerRuntime> runtimes,
    EngineThreads threads) {}
