package io.afterword.server.config;

import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueType;
import io.afterword.dashboard.Tracing;
import io.afterword.webhook.AlertWebhook;
import io.afterword.webhook.Encoding;
import io.afterword.webhook.OAuth2;
import io.afterword.webhook.ReplyAction;
import io.afterword.webhook.ReplyMatch;
import io.afterword.webhook.Secret;
import io.afterword.webhook.StepsBuilder;
import io.afterword.webhook.Webhook;
import io.afterword.webhook.WebhookBuilder;
import io.afterword.webhook.WhenMissing;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** The keys of {@link WebhookBuilder}. */
final class WebhookBlock {
  private final Section section;
  private final WebhookBuilder builder;

  /**
   * False if a bad part was left out, so that building would report what only follows from that.
   */
  private boolean whole = true;

  private WebhookBlock(Section section) {
    this.section = section;
    // A stand-in for a bad URL lets the other keys be checked too.
    builder =
        section.attempt("url", this::start).orElseGet(() -> Webhook.to("https://example.invalid"));
    builder.callHeaders(Tracing::headers);
    request();
    credentials();
    connection();
    replies();
    writeBack();
  }

  /** The {@code on-dead-letter} of a trigger or a subscriber. */
  static Optional<AlertWebhook> alertOf(Section owner) {
    return Optional.of("on-dead-letter")
        .filter(owner::has)
        .map(key -> new WebhookBlock(owner.section(key)))
        .filter(block -> block.whole)
        .flatMap(block -> block.section.attempt("", block.builder::buildAlert));
  }

  /** The {@code webhook} of a trigger or a subscriber. */
  static Optional<Action> webhookOf(Section owner) {
    return new WebhookBlock(owner.section("webhook")).withLookups(owner).build(owner.has("batch"));
  }

  /** The {@code steps} of a trigger or a subscriber. */
  static Optional<Action> stepsOf(Section owner) {
    owner.check(!owner.has("batch"), "batch", "steps are made for one change at a time");
    StepsBuilder steps = Webhook.steps();
    boolean whole = true;
    for (Section step : owner.sections("steps")) {
      String name = step.text("name", "a name such as tax");
      WebhookBlock block = new WebhookBlock(step).withLookups(owner);
      whole =
          whole
              && block.whole
              && step.attempt("", () -> steps.step(name, block.builder)).isPresent();
    }
    return whole
        ? owner.attempt("steps", steps::build).map(WebhookBlock::action)
        : Optional.empty();
  }

  private WebhookBuilder start() {
    if (section.has("url-file")) {
      return Webhook.to(SecretKeys.required(section, "url"));
    }
    return Webhook.to(section.text("url", "a URL such as \"https://maps.example.com/find\""));
  }

  private WebhookBlock withLookups(Section owner) {
    Section lookups = owner.section("lookups");
    for (String name : lookups.names()) {
      String query = lookups.text(name, "a SELECT");
      whole &= owner.attempt("lookups", () -> builder.lookup(name, query)).isPresent();
    }
    return this;
  }

  private void request() {
    section.set("method", Section::text, builder::method);
    section.section("headers").eachText(builder::header);
    section.section("form").eachText(builder::formField);
    section.get("body", this::body);
    if (Stream.of("body-text", "content-type").filter(section::has).count() > 0) {
      String text = section.text("body-text", "the text that content-type describes");
      String type = section.text("content-type", "the type of body-text, such as \"text/xml\"");
      section.apply("body-text", () -> builder.textBody(type, text));
    }
    section.set("omit-nulls", Section::flag, builder::omitNulls);
    section.set("gzip", Section::flag, builder::gzip);
  }

  /** Text is JSON as it stands, unless it is one placeholder. */
  private WebhookBuilder body(ConfigValue value) {
    boolean written =
        value.valueType() == ConfigValueType.STRING && !Values.text(value).startsWith("{{");
    String body = written ? Values.text(value) : Values.json(value);
    return body.equalsIgnoreCase("none") ? builder.noBody() : builder.jsonBody(body);
  }

  private void credentials() {
    section.set("bearer", SecretKeys::optional, builder::bearer);
    Section named = section.section("secrets");
    for (String key : named.names()) {
      String name = key.replaceFirst(SecretKeys.FILE + "$", "");
      Secret secret = SecretKeys.required(named, name);
      whole &= section.attempt("secrets", () -> builder.secret(name, secret)).isPresent();
    }
    for (Secret secret : SecretKeys.several(section, "signing-secret")) {
      section.apply("signing-secret", () -> builder.signingSecret(secret));
    }
    if (section.has("basic")) {
      Section basic = section.section("basic");
      Secret user = SecretKeys.required(basic, "user");
      Secret password = SecretKeys.required(basic, "password");
      section.apply("basic", () -> builder.basic(user, password));
    }
    if (section.has("oauth2")) {
      oauth2(section.section("oauth2"));
    }
  }

  private void oauth2(Section oauth2) {
    String url = oauth2.text("token-url", "a URL");
    Secret id = SecretKeys.required(oauth2, "client-id");
    Secret secret = SecretKeys.required(oauth2, "client-secret");
    Steps<OAuth2> steps = new Steps<>();
    steps.add(oauth2.flag("secret-in-body"), (grant, on) -> on ? grant.secretInBody() : grant);
    steps.add(oauth2.text("scope"), (grant, scope) -> grant.parameter("scope", scope));
    oauth2
        .section("parameters")
        .eachText((name, value) -> steps.add(grant -> grant.parameter(name, value)));
    section.apply(
        "oauth2", () -> builder.oauth2(steps.applyTo(OAuth2.clientCredentials(url, id, secret))));
  }

  private void connection() {
    section.set("ca-file", Section::file, builder::caFile);
    section.set("max-reply-size", Section::bytes, builder::maxReplySize);
    section.set("error-text", ReplyKeys::path, builder::errorText);
    if (section.isBlock("proxy")) {
      Section proxy = section.section("proxy");
      String url = proxy.text("url", "a URL such as \"http://proxy:3128\"");
      if (SecretKeys.has(proxy, "user") || SecretKeys.has(proxy, "password")) {
        Secret user = SecretKeys.required(proxy, "user");
        Secret password = SecretKeys.required(proxy, "password");
        section.apply("proxy", () -> builder.proxy(url, user, password));
      } else {
        section.apply("proxy", () -> builder.proxy(url));
      }
    } else {
      section.set("proxy", Section::text, builder::proxy);
    }
  }

  private void replies() {
    for (Section rule : section.sections("replies")) {
      Optional<ReplyAction> action =
          rule.require("then", "done, retry, unavailable or fail")
              .choice("then", ReplyAction.class);
      BiConsumer<ReplyMatch, ReplyAction> add =
          rule.flag("item").orElse(false) ? builder::itemReply : builder::reply;
      ReplyKeys.match(rule).ifPresent(match -> action.ifPresent(then -> add.accept(match, then)));
    }
    if (section.has("callback")) {
      whole &= CallbackBlock.read(section.section("callback")).map(builder::callback).isPresent();
    }
  }

  private void writeBack() {
    Section columns = section.section("write-back");
    for (String column : columns.names()) {
      Optional<Section> block =
          columns.isBlock(column) ? Optional.of(columns.section(column)) : Optional.empty();
      WhenMissing missing =
          block.flatMap(keys -> keys.choice("missing", WhenMissing.class)).orElse(WhenMissing.FAIL);
      Encoding encoding =
          block.flatMap(keys -> keys.choice("encoding", Encoding.class)).orElse(null);
      ReplyKeys.path(columns, column)
          .ifPresent(
              path ->
                  section.apply(
                      "write-back", () -> builder.writeBack(column, path, missing, encoding)));
    }
    for (String statement : section.texts("sql")) {
      section.apply("sql", () -> builder.sql(statement));
    }
  }

  private Optional<Action> build(boolean batched) {
    if (section.has("batch") || batched) {
      return batch();
    }
    return whole ? section.attempt("", builder::build).map(WebhookBlock::action) : Optional.empty();
  }

  private Optional<Action> batch() {
    Section batch = section.section("batch");
    String items = batch.text("items").orElse("");
    String index = batch.text("index").orElse(null);
    batch
        .bytes("max-bytes")
        .ifPresent(bytes -> section.apply("batch", () -> builder.maxBatchBytes(bytes)));
    if (!whole) {
      return Optional.empty();
    }
    return section
        .attempt(
            "batch",
            () -> index == null ? builder.buildBatch(items) : builder.buildBatch(items, index))
        .map(hook -> new Action(hook, hook.reads(), hook.writes(), hook.sendsWholeChange()));
  }

  private static Action action(Webhook hook) {
    return new Action(hook, hook.reads(), hook.writes(), hook.sendsWholeChange());
  }
}
