package io.afterword.webhook;

import io.vertx.core.net.ProxyOptions;
import io.vertx.core.net.TrustOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/**
 * Describes a webhook. A setting that cannot work throws {@link InvalidSettingException}, from its
 * own method or from {@link #build}. Building starts no thread and opens no connection.
 *
 * <p>Templates take {@code {{column}}}, {@code {{new.column}}}, {@code {{old.column}}} and {@code
 * {{change.id}}}; each value is encoded for its place.
 */
public final class WebhookBuilder {
  private static final List<String> METHODS = List.of("GET", "POST", "PUT", "PATCH", "DELETE");
  private static final String ACCEPT_XML =
      "application/xml, text/xml, application/soap+xml, */*;q=0.5";
  private static final int LARGEST_REPLY_LIMIT = 1 << 30;

  private final Supplier<Url> url;
  private final Map<String, Template> headers = new LinkedHashMap<>();
  private final List<Map.Entry<String, Template>> form = new ArrayList<>();
  private final List<ColumnMapping> columns = new ArrayList<>();
  private final List<SqlStatement> statements = new ArrayList<>();
  private final List<Supplier<Signer>> signers = new ArrayList<>();
  private final List<Secret> secrets = new ArrayList<>();
  private final Map<String, Supplier<String>> namedSecrets = new HashMap<>();
  private final Map<String, Lookup> lookups = new LinkedHashMap<>();
  private final List<ReplyRules.Rule> rules = new ArrayList<>();
  private String method = "POST";
  private Supplier<Map<String, String>> callHeaders = Map::of;
  private @Nullable JsonNode json;
  private @Nullable TextBody text;
  private boolean noBody;
  private boolean omitNulls;
  private boolean gzip;
  private @Nullable Supplier<Credentials> credentials;
  private @Nullable TrustOptions trust;
  private @Nullable Supplier<ProxyOptions> proxy;
  private @Nullable ReplyPath errorText;
  private @Nullable Callback callback;
  private Supplier<Stream<String>> proxyCredentials = Stream::empty;
  private long maxBatchBytes = 8 << 20;
  private int maxReplyBytes = 8 << 20;

  WebhookBuilder(Supplier<Url> url, @Nullable Secret secretUrl) {
    this.url = url;
    Optional.ofNullable(secretUrl).ifPresent(secrets::add);
  }

  /** Any HTTP method; POST by default. Only POST, PUT and PATCH send the default body. */
  public WebhookBuilder method(String method) {
    String upper = method.strip().toUpperCase(Locale.ROOT);
    if (!upper.matches("[A-Z]+") || upper.equals("CONNECT")) {
      throw new InvalidSettingException(
          "method", "expected a method such as " + METHODS + ", found \"" + method + "\"");
    }
    this.method = upper;
    return this;
  }

  /** Adds a header, or replaces a default one. */
  public WebhookBuilder header(String name, String template) {
    String lower = Request.headerName("headers", name);
    String setting = "headers." + name;
    String value = Request.headerValue(setting, Credentials.required(setting, template));
    Template parsed = Template.of(setting, value);
    if (lower.endsWith(Credentials.HEADER)) {
      PlaceholderCheck.inCredential(setting, parsed);
    }
    headers.put(lower, parsed);
    return this;
  }

  /**
   * Asks for more headers, such as {@code traceparent}, on the thread that calls the handler. They
   * replace none that are configured.
   */
  public WebhookBuilder callHeaders(Supplier<Map<String, String>> supplier) {
    callHeaders = supplier;
    return this;
  }

  /** Sends this JSON. A string that is one placeholder and nothing else keeps the value's type. */
  public WebhookBuilder jsonBody(String template) {
    json = JsonBody.parse(template);
    return this;
  }

  /**
   * Sends this text in UTF-8, with each value escaped for the type: XML, JSON, a form or plain
   * text.
   */
  public WebhookBuilder textBody(String contentType, String template) {
    text = new TextBody(contentType, template);
    return this;
  }

  /**
   * Leaves out each JSON member, form field, query parameter and header whose whole value is NULL.
   */
  public WebhookBuilder omitNulls(boolean omitNulls) {
    this.omitNulls = omitNulls;
    return this;
  }

  /**
   * Adds a query, for {@code {{lookup.name.column}}} and {@code {{lookup.name}}}. It runs once for
   * each change, and its rows are stored, so that a repeated request is the same.
   */
  public WebhookBuilder lookup(String name, String query) {
    lookups.put(name, Lookup.parse(name, query));
    return this;
  }

  /** Adds a rule for replies. The first that matches counts, and then the defaults. */
  public WebhookBuilder reply(ReplyMatch match, ReplyAction action) {
    rules.add(new ReplyRules.Rule(rules.size() + 1, match, action));
    return this;
  }

  /** Takes the service's later answer as the reply. */
  public WebhookBuilder callback(Callback callback) {
    this.callback = callback;
    return this;
  }

  /** Sends a form, and adds a field to it. */
  public WebhookBuilder formField(String name, String template) {
    form.add(Map.entry(name, Template.of("form." + name, template)));
    return this;
  }

  /** Sends no body, whatever the method. */
  public WebhookBuilder noBody() {
    noBody = true;
    return this;
  }

  /** Compresses request bodies. Compressed replies are always understood. */
  public WebhookBuilder gzip(boolean gzip) {
    this.gzip = gzip;
    return this;
  }

  /** Sets a column to the reply's value at a JSON Pointer, and fails if there is none. */
  public WebhookBuilder writeBack(String column, String pointer) {
    return writeBack(column, pointer, WhenMissing.FAIL);
  }

  public WebhookBuilder writeBack(String column, String pointer, WhenMissing whenMissing) {
    return writeBack(column, pointer, whenMissing, null);
  }

  /**
   * The same for a BINARY, VARBINARY or BLOB column, which start-up refuses without an encoding.
   */
  public WebhookBuilder writeBack(String column, String pointer, Encoding encoding) {
    return writeBack(column, pointer, WhenMissing.FAIL, encoding);
  }

  public WebhookBuilder writeBack(
      String column, String pointer, WhenMissing whenMissing, @Nullable Encoding encoding) {
    return writeBack(
        column, ReplyPath.pointer("write-back." + column, pointer), whenMissing, encoding);
  }

  /** Sets a column from XML, from the whole text, or from JSON inside a string. */
  public WebhookBuilder writeBack(String column, ReplyPath path) {
    return writeBack(column, path, WhenMissing.FAIL, null);
  }

  public WebhookBuilder writeBack(
      String column, ReplyPath path, WhenMissing whenMissing, @Nullable Encoding encoding) {
    String setting = "write-back." + column;
    if (column.isBlank() || columns.stream().anyMatch(c -> c.name().equalsIgnoreCase(column))) {
      throw new InvalidSettingException(setting, "expected each column to be named, and only once");
    }
    columns.add(new ColumnMapping(column, path, whenMissing, encoding));
    return this;
  }

  /** Adds a write-back statement, which may also use {@code {{reply:/pointer}}}. */
  public WebhookBuilder sql(String statement) {
    statements.add(SqlStatement.parse(statements.size() + 1, statement));
    return this;
  }

  /** Signs by Standard Webhooks. Call it twice while a secret is being replaced. */
  public WebhookBuilder signingSecret(String secret) {
    return signingSecret(Secret.of(secret));
  }

  public WebhookBuilder signingSecret(Secret secret) {
    signers.add(masked(secret).as("signing-secret", Signer::new));
    return this;
  }

  /** Adds a secret for {@code {{secret.name}}}, such as a key in the query or in a header. */
  public WebhookBuilder secret(String name, Secret secret) {
    String setting = "secrets." + name;
    namedSecrets.put(Names.checked(setting, name), masked(secret).text(setting));
    return this;
  }

  public WebhookBuilder bearer(String token) {
    return bearer(Secret.of(token));
  }

  public WebhookBuilder bearer(Secret token) {
    Supplier<String> authorization =
        masked(token)
            .as("bearer", (setting, text) -> "Bearer " + Request.headerValue(setting, text));
    return credentials("bearer", () -> Credentials.of(authorization));
  }

  /** The password may be empty, for a service that takes its key as the user. */
  public WebhookBuilder basic(String user, String password) {
    return basic(Secret.of(user), Secret.of(password));
  }

  public WebhookBuilder basic(Secret user, Secret password) {
    Supplier<String> name = masked(user).as("basic.user", WebhookBuilder::userName);
    Supplier<String> word =
        password.isEmptyText() ? () -> "" : masked(password).text("basic.password");
    return credentials(
        "basic", () -> Credentials.of(() -> Credentials.basic(name.get(), word.get())));
  }

  public WebhookBuilder oauth2(OAuth2 settings) {
    secrets.add(settings.secret());
    return credentials("oauth2", () -> new AccessTokens(settings));
  }

  /** Trusts the certificates of a PEM file, besides the JVM's own. */
  public WebhookBuilder caFile(Path file) {
    trust = PrivateCa.trust(file);
    return this;
  }

  /** Calls through an HTTP proxy, given as {@code http://host:port}. */
  public WebhookBuilder proxy(String url) {
    ProxyOptions options = proxyAt(url);
    proxy = () -> options;
    return this;
  }

  public WebhookBuilder proxy(String url, String user, String password) {
    return proxy(url, Secret.of(user), Secret.of(password));
  }

  public WebhookBuilder proxy(String url, Secret user, Secret password) {
    Supplier<String> name = masked(user).text("proxy.user");
    Supplier<String> word = masked(password).text("proxy.password");
    ProxyOptions address = proxyAt(url);
    proxyCredentials =
        () ->
            user.recent()
                .flatMap(each -> password.recent().map(other -> Credentials.basic(each, other)));
    proxy = () -> new ProxyOptions(address).setUsername(name.get()).setPassword(word.get());
    return this;
  }

  /** The most that is read of a reply, after decompression; 8 MiB by default. */
  public WebhookBuilder maxReplySize(long bytes) {
    if (bytes < 1 || bytes > LARGEST_REPLY_LIMIT) {
      throw new InvalidSettingException(
          "max-reply-size", "expected 1 byte to 1 GiB, found " + bytes + " bytes");
    }
    maxReplyBytes = (int) bytes;
    return this;
  }

  /**
   * Quotes the text at this JSON Pointer of an error reply in the failure, with configured values
   * masked. By default nothing is quoted, since a service may repeat row values.
   */
  public WebhookBuilder errorText(String pointer) {
    return errorText(ReplyPath.pointer("error-text", pointer));
  }

  public WebhookBuilder errorText(ReplyPath path) {
    errorText = path;
    return this;
  }

  /**
   * The largest body of a batch, before compression; 8 MiB by default. Further rows go in another
   * call.
   */
  public WebhookBuilder maxBatchBytes(long bytes) {
    if (bytes < 1) {
      throw new InvalidSettingException(
          "batch.max-bytes", "expected at least 1 byte, found " + bytes);
    }
    maxBatchBytes = bytes;
    return this;
  }

  /** A handler that makes one request for each change. */
  public Webhook build() {
    return new Webhook(endpoint(false, Set.of()));
  }

  /**
   * A handler that makes one request for many changes, and matches the reply's items by position.
   *
   * @param items a JSON Pointer to the reply's array; empty if the reply is the array
   */
  public BatchWebhook buildBatch(String items) {
    return batch(items, null);
  }

  /**
   * The same, for a reply whose items may come in any order.
   *
   * @param index a JSON Pointer, within an item, to its row's position in the request, from 0
   */
  public BatchWebhook buildBatch(String items, String index) {
    return batch(items, Json.pointer("batch.index", index));
  }

  /**
   * A sender of alerts about dead letters. Its templates take {@code {{change.error}}}, {@code
   * {{change.key}}}, {@code {{change.count}}} and {@code {{change.failed-at}}}, and no column.
   */
  public AlertWebhook buildAlert() {
    if (!columns.isEmpty() || !statements.isEmpty() || callback != null) {
      String setting =
          callback != null ? "callback" : columns.isEmpty() ? SqlStatement.SETTING : "write-back";
      throw new InvalidSettingException(setting, "an alert is only sent; leave this out");
    }
    Body body = body(false);
    Endpoint endpoint =
        endpoint(
            body instanceof Body.Envelope
                ? new JsonBody(JsonBody.parse(AlertWebhook.DEFAULT_BODY), false, omitNulls)
                : body,
            Set.of());
    PlaceholderCheck.inAlert(endpoint.templates());
    return new AlertWebhook(endpoint);
  }

  private BatchWebhook batch(String items, @Nullable JsonPointer index) {
    if (Stream.concat(url.get().templates(), headers.values().stream())
        .anyMatch(Template::variesByRow)) {
      throw new InvalidSettingException(
          "batch", "the URL and headers serve many rows, so they cannot hold placeholders");
    } else if (callback != null) {
      throw new InvalidSettingException(
          "callback", "a callback answers one change, so a batch cannot have one");
    }
    return new BatchWebhook(
        endpoint(true, Set.of()), Json.pointer("batch.items", items), index, maxBatchBytes);
  }

  /**
   * @param earlierSteps those whose replies it may use
   */
  Endpoint endpoint(boolean batch, Set<String> earlierSteps) {
    Endpoint endpoint = endpoint(body(batch), earlierSteps);
    PlaceholderCheck.outsideAlert("body", endpoint.templates());
    return endpoint.withLookupsFor(endpoint.templates().toList());
  }

  private Endpoint endpoint(Body body, Set<String> earlierSteps) {
    if (credentials != null && headers.containsKey(Credentials.HEADER)) {
      throw new InvalidSettingException(
          "headers", "expected an Authorization header or bearer, basic or oauth2, found both");
    }
    WriteBack writeBack = writeBacks();
    Map<String, Template> fixed = new LinkedHashMap<>(headers);
    if (writeBack.paths().anyMatch(ReplyPath::isXml)) {
      fixed.putIfAbsent("accept", Template.of("headers", ACCEPT_XML));
    }
    RequestTemplate template =
        new RequestTemplate(
            method, url, fixed, callHeaders, body, List.copyOf(signers), gzip, omitNulls);
    PlaceholderCheck check =
        new PlaceholderCheck(lookups.keySet(), namedSecrets.keySet(), earlierSteps, callback);
    check.request(template);
    check.place(SqlStatement.SETTING, writeBack.templates());

    List<Secret> given = List.copyOf(secrets);
    Supplier<Stream<String>> forProxy = proxyCredentials;
    Supplier<Stream<String>> masked =
        () -> Stream.concat(given.stream().flatMap(Secret::recent), forProxy.get());
    Stream<Template> fixedValues =
        Stream.of(url.get().templates(), headers.values().stream(), body.fixedValues())
            .flatMap(each -> each);
    Service service =
        new Service(
            template,
            credentials == null ? Credentials.none() : credentials.get(),
            new Transport(trust, proxy, maxReplyBytes),
            new ReplyRules(List.copyOf(rules)),
            new ErrorText(errorText, fixedValues, masked));
    List<Lookup> used =
        lookups.values().stream().filter(lookup -> check.usesLookup(lookup.name())).toList();
    return new Endpoint(service, writeBack, used, Map.copyOf(namedSecrets), masked, callback);
  }

  private Body body(boolean batch) {
    if (Stream.of(json != null, text != null, !form.isEmpty(), noBody)
            .filter(given -> given)
            .count()
        > 1) {
      throw new InvalidSettingException(
          "body", "expected JSON, text, a form or none, found several");
    } else if (json != null) {
      return new JsonBody(json, batch, omitNulls);
    } else if (text == null
        && form.isEmpty()
        && !noBody
        && Request.METHODS_WITH_BODY.contains(method)) {
      return new Body.Envelope(batch, omitNulls);
    } else if (batch) {
      throw new InvalidSettingException("batch", "expected a JSON body to carry the rows");
    } else if (text != null && omitNulls) {
      throw new InvalidSettingException(
          "omit-nulls", "body-text is sent as it is written, so nothing can be left out of it");
    } else if (text != null) {
      return text;
    }
    return form.isEmpty() ? new Body.Empty() : new Body.Form(List.copyOf(form), omitNulls);
  }

  private WriteBack writeBacks() {
    if (!columns.isEmpty() && !statements.isEmpty()) {
      throw new InvalidSettingException(
          SqlStatement.SETTING, "expected write-back by columns or by statements, found both");
    }
    return new WriteBack(List.copyOf(columns), List.copyOf(statements));
  }

  private WebhookBuilder credentials(String setting, Supplier<Credentials> given) {
    if (credentials != null) {
      throw new InvalidSettingException(
          setting, "expected one of bearer, basic and oauth2, found several");
    }
    credentials = given;
    return this;
  }

  private Secret masked(Secret secret) {
    secrets.add(secret);
    return secret;
  }

  private static String userName(String setting, String name) {
    if (name.contains(":")) {
      throw new InvalidSettingException(setting, "expected a name with no colon");
    }
    return name;
  }

  private static ProxyOptions proxyAt(String text) {
    Url url = Url.fixed("proxy", text);
    if (url.tls() || !url.fixedTarget().equals("/")) {
      throw new InvalidSettingException("proxy", "expected http://host:port");
    }
    return new ProxyOptions().setHost(url.host()).setPort(url.port());
  }
}
