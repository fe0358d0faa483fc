package io.afterword.webhook;

import io.afterword.internal.ReplyMemory;
import java.util.concurrent.CompletableFuture;

/**
 * Who waits for a reply.
 *
 * @param result aborts the request if it completes before the reply does
 */
record Caller(CompletableFuture<?> result, ReplyMemory memory) {}
