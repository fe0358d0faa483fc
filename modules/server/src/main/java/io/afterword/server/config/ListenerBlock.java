package io.afterword.server.config;

import io.afterword.core.operations.Callbacks;
import io.afterword.webhook.CallbackListener;
import io.afterword.webhook.Webhook;
import java.util.Optional;

/** The keys of {@link CallbackListener}. */
final class ListenerBlock {
  static final String KEY = "callbacks";

  private final Section section;
  private final boolean enabled;
  private final CallbackListener.Builder builder = CallbackListener.builder();

  ListenerBlock(Section root) {
    section = root.section(KEY);
    enabled = section.flag("enabled").orElse(root.has(KEY));
    section.set("host", Section::text, builder::host);
    section.set("port", Section::port, builder::port);
    section.set("max-body-size", Section::bytes, builder::maxBodySize);
    section.text("public-url");
  }

  int connections() {
    return enabled ? CallbackListener.THREADS : 0;
  }

  /** Empty if the file has no such block. */
  Optional<CallbackListener> start(Configuration file, Callbacks callbacks) {
    if (!enabled) {
      return Optional.empty();
    }
    file.actions()
        .forEach(
            (trigger, action) -> {
              if (action.handler() instanceof Webhook webhook) {
                builder.serve(trigger, file.formerName(trigger), webhook);
              }
            });
    Optional<CallbackListener> listener = section.attempt("port", () -> builder.start(callbacks));
    section.finish();
    return listener;
  }
}
