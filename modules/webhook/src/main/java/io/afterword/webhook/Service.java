package io.afterword.webhook;

import io.afterword.Outcome;
import io.afterword.internal.HttpReplies;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Calls the service and decides what its reply means for the changes. */
record Service(
    RequestTemplate template,
    Credentials credentials,
    Transport transport,
    ReplyRules rules,
    ErrorText errorText) {
  /** The statuses by which a service refuses a whole batch for what is in it. */
  private static final Set<Integer> BAD_CONTENT = Set.of(400, 413, 422);

  /**
   * Makes one call. A reply that is not to be written back fails it with an {@link EarlyOutcome}.
   */
  CompletableFuture<ReplyContent> call(Request request, int rows, Caller caller) {
    return credentials.send(transport, request, caller).thenApply(answer -> accepted(answer, rows));
  }

  private ReplyContent accepted(Credentials.Answer answer, int rows) {
    Reply reply = answer.reply();
    ReplyContent content = ReplyContent.of(reply, answer.request().credential().orElse(null));
    SoapFault fault = SoapFault.in(reply, content).orElse(null);

    ReplyRules.Rule rule =
        rules
            .forReply(reply, content, fault != null, isTemporary(reply.status(), fault))
            .orElse(null);
    if (rule == null && fault == null && reply.succeeded()) {
      return content;
    }
    int status = reply.status();
    String reason =
        "HTTP "
            + status
            + " from "
            + answer.request().url()
            + (rule == null ? "" : " matches " + rule)
            + errorText.of(content, fault)
            + (rule == null && status / 100 == 3
                ? "; redirects are not followed, so set url to the final one"
                : "");
    Outcome outcome =
        rule == null
            ? byDefault(status, fault, reason, reply.pause())
            : rule.action().outcome(reason, reply.pause());
    // A refusal may concern one row, so it ends none for good until that row is alone.
    boolean ends = outcome instanceof Outcome.Fail || outcome instanceof Outcome.Done;
    boolean refused = rule == null ? BAD_CONTENT.contains(status) : status >= 400;
    throw new EarlyOutcome(ends && refused && rows > 1 ? Outcome.splitBatch(reason) : outcome);
  }

  /** SOAP sends every fault with 500, so there the status says nothing. */
  private boolean isTemporary(int status, @Nullable SoapFault fault) {
    return HttpReplies.meansUnavailable(status)
        || isProxysRefusal(status)
        || (HttpReplies.usesAnAttempt(status) && !(fault != null && status == 500));
  }

  private boolean isProxysRefusal(int status) {
    return status == 407 && transport.proxied();
  }

  private Outcome byDefault(int status, @Nullable SoapFault fault, String reason, Duration pause) {
    if (isProxysRefusal(status)) {
      return Outcome.unavailable(reason, pause);
    } else if (fault != null && (status == 500 || status / 100 == 2)) {
      return fault.blamesSender() ? Outcome.fail(reason) : Outcome.retry(reason, pause);
    }
    return HttpReplies.outcome(status, reason, pause);
  }
}
