/**
 * Ready-made handlers: {@link io.afterword.webhook.Webhook} calls a web service, and {@link
 * io.afterword.webhook.SqlHandler} runs statements.
 *
 * <p>A call passes through {@code RequestTemplate} (change to request), {@code Service}
 * (credentials, and what a status means), {@code Transport} (connections) and {@code WriteBack}
 * (reply to outcome). Failure texts are stored and logged, so they name a service by its origin
 * alone, and quote neither the request nor a library's message that might.
 */
@NullMarked
package io.afterword.webhook;

import org.jspecify.annotations.NullMarked;
