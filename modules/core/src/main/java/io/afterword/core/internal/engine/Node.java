package io.afterword.core.internal.engine;

import io.afterword.core.internal.delivery.Facilities;
import io.afterword.core.internal.mailbox.Mailroom;
import java.util.List;

/** A running engine, as its background work sees it. */
public record Node(
    Facilities facilities,
    Mailroom.Identity identity,
    List<Station> stations,
    Workforce workforce) {}
