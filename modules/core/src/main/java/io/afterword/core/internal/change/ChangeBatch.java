package io.afterword.core.internal.change;

import java.util.List;

/**
 * The oldest changes that a mailbox has not accepted yet.
 *
 * @param more whether a limit cut it short
 */
public record ChangeBatch(List<Captured> changes, boolean more) {}
