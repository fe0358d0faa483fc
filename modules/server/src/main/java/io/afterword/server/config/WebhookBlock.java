package io.afterword.server.config;

import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueType;
import io.afterword.dashboard.Tracing;
import io.afterword.webhook.Encoding;
import io.afterword.webhook.OAuth2;
import io.afterword.webhook.Webhook;
import io.afterword.webhook.WebhookBuilder;
import io.afterword.webhook.WhenMissing;
import java.util.Optional;
import java.util.stream.Stream;

/** The keys of {@link WebhookBuilder}. */
final class WebhookBlock {
  private static final String POINTER = "a JSON Pointer such as \"/location/lat\"";
  private static final String SECRET = "a value, or ${VARIABLE} to take it from the environment";

  private final Section section;
  private final WebhookBuilder builder;

  private WebhookBlock(Section section) {
    this.section = section;
    String url = section.text("url", "a URL such as \"https://maps.example.com/find\"");
    // A stand-in for a bad URL lets the other keys be checked too.
    builder =
        section
            .attempt("url", () -> Webhook.to(url))
            .orElseGet(() -> Webhook.to("https://example.invalid"));
  }

  static Optional<Action> read(Section section, boolean batched) {
    WebhookBlock block = new WebhookBlock(section);
    block.builder.callHeaders(Tracing::headers);
    block.request();
    block.credentials();
    block.connection();
    block.writeBack();
    return section.has("batch") || batched ? block.batch() : block.single();
  }

  private void request() {
    section.set("method", Section::text, builder::method);
    section.section("headers").eachText(builder::header);
    section.section("form").eachText(builder::formField);
    section.get("body", this::body);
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
    section.set("bearer", Section::text, builder::bearer);
    for (String secret : section.texts("signing-secret")) {
      section.apply("signing-secret", () -> builder.signingSecret(secret));
    }
    if (section.has("basic")) {
      Section basic = section.section("basic");
      String user = basic.text("user", SECRET);
      String password = basic.text("password", SECRET);
      section.apply("basic", () -> builder.basic(user, password));
    }
    if (section.has("oauth2")) {
      oauth2(section.section("oauth2"));
    }
  }

  private void oauth2(Section oauth2) {
    String url = oauth2.text("token-url", "a URL");
    String id = oauth2.text("client-id", SECRET);
    String secret = oauth2.text("client-secret", SECRET);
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
    section.set("error-text", Section::text, builder::errorText);
    if (section.isBlock("proxy")) {
      Section proxy = section.section("proxy");
      String url = proxy.text("url", "a URL such as \"http://proxy:3128\"");
      if (Stream.of("user", "password").filter(proxy::has).count() > 0) {
        String user = proxy.text("user", SECRET);
        String password = proxy.text("password", SECRET);
        section.apply("proxy", () -> builder.proxy(url, user, password));
      } else {
        section.apply("proxy", () -> builder.proxy(url));
      }
    } else {
      section.set("proxy", Section::text, builder::proxy);
    }
  }

  private void writeBack() {
    Section columns = section.section("write-back");
    for (String column : columns.names()) {
      if (columns.isBlock(column)) {
        Section mapping = columns.section(column);
        String pointer = mapping.text("pointer", POINTER);
        WhenMissing missing = mapping.choice("missing", WhenMissing.class).orElse(WhenMissing.FAIL);
        Encoding encoding = mapping.choice("encoding", Encoding.class).orElse(null);
        section.apply("write-back", () -> builder.writeBack(column, pointer, missing, encoding));
      } else {
        String pointer = columns.text(column, POINTER);
        section.apply("write-back", () -> builder.writeBack(column, pointer));
      }
    }
    for (String statement : section.texts("sql")) {
      section.apply("sql", () -> builder.sql(statement));
    }
  }

  private Optional<Action> single() {
    return section
        .attempt("", builder::build)
        .map(hook -> new Action(hook, hook.reads(), hook.writes(), hook.sendsWholeChange()));
  }

  private Optional<Action> batch() {
    Section batch = section.section("batch");
    String items = batch.text("items").orElse("");
    String index = batch.text("index").orElse(null);
    return section
        .attempt(
            "batch",
            () -> index == null ? builder.buildBatch(items) : builder.buildBatch(items, index))
        .map(hook -> new Action(hook, hook.reads(), hook.writes(), hook.sendsWholeChange()));
  }
}
