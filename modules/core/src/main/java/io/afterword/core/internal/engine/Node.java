package io.afterword.core.internal.engine;

import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.trigger.Listeners;
import java.time.Clock;
import java.util.List;

/** A running engine, as its background work sees it. */
public record Node(
    Stores stores,
    Clock clock,
    Holdups holdups,
    Listeners listeners,
    MailboxGroup.Identity identity,
    List<TriggerRuntime> runtimes,
    EngineThreads threads) {}
