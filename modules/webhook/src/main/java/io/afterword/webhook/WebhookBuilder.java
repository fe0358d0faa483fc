package io.afterword.webhook;

import io.vertx.core.net.ProxyOptions;
import io.vertx.core.net.TrustOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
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
  private static final int LARGEST_REPLY_LIMIT = 1 << 30;

  private final Url url;
  private final Map<String, Template> headers = new LinkedHashMap<>();
  private final List<Map.Entry<String, Template>> form = new ArrayList<>();
  private final List<ColumnMapping> columns = new ArrayList<>();
  private final List<SqlStatement> statements = new ArrayList<>();
  private final List<Signer> signers = new ArrayList<>();
  private final List<String> secrets = new ArrayList<>();
  private String method = "POST";
  private Supplier<Map<String, String>> callHeaders = Map::of;
  private @Nullable JsonNode json;
  private boolean noBody;
  private boolean gzip;
  private @Nullable Supplier<Credentials> credentials;
  private @Nullable TrustOptions trust;
  private @Nullable ProxyOptions proxy;
  private @Nullable JsonPointer errorText;
  private int maxReplyBytes = 8 << 20;

  WebhookBuilder(String url) {
    this.url = Url.parse("url", Credentials.required("url", url));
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
    headers.put(lower, Template.of(setting, value));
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
    String setting = "write-back." + column;
    if (column.isBlank() || columns.stream().anyMatch(c -> c.name().equalsIgnoreCase(column))) {
      throw new InvalidSettingException(setting, "expected each column to be named, and only once");
    }
    columns.add(new ColumnMapping(column, Json.pointer(setting, pointer), whenMissing, encoding));
    return this;
  }

  /** Adds a write-back statement, which may also use {@code {{reply:/pointer}}}. */
  public WebhookBuilder sql(String statement) {
    statements.add(SqlStatement.parse(statements.size() + 1, statement));
    return this;
  }

  /** Signs by Standard Webhooks. Call it twice while a secret is being replaced. */
  public WebhookBuilder signingSecret(String secret) {
    signers.add(new Signer(secret("signing-secret", secret)));
    return this;
  }

  public WebhookBuilder bearer(String token) {
    String authorization = "Bearer " + Request.headerValue("bearer", secret("bearer", token));
    return credentials("bearer", () -> Credentials.fixed(authorization));
  }

  /** The password may be empty, for a service that takes its key as the user. */
  public WebhookBuilder basic(String user, String password) {
    if (user != null && user.contains(":")) {
      throw new InvalidSettingException("basic.user", "expected a name with no colon");
    }
    String authorization =
        Credentials.basic(
            secret("basic.user", user),
            "".equals(password) ? "" : secret("basic.password", password));
    return credentials("basic", () -> Credentials.fixed(authorization));
  }

  public WebhookBuilder oauth2(OAuth2 settings) {
    return credentials("oauth2", () -> new AccessTokens(settings));
  }

  /** Trusts the certificates of a PEM file, besides the JVM's own. */
  public WebhookBuilder caFile(Path file) {
    trust = PrivateCa.trust(file);
    return this;
  }

  /** Calls through an HTTP proxy, given as {@code http://host:port}. */
  public WebhookBuilder proxy(String url) {
    proxy = proxyAt(url);
    return this;
  }

  public WebhookBuilder proxy(String url, String user, String password) {
    String name = secret("proxy.user", user);
    String word = secret("proxy.password", password);
    secrets.add(Credentials.basic(name, word));
    proxy = proxyAt(url).setUsername(name).setPassword(word);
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
    errorText = Json.pointer("error-text", pointer);
    return this;
  }

  /** A handler that makes one request for each change. */
  public Webhook build() {
    return new Webhook(service(false), writeBacks());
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

  private BatchWebhook batch(String items, @Nullable JsonPointer index) {
    if (Stream.concat(url.templates(), headers.values().stream())
        .anyMatch(template -> !template.placeholders().isEmpty())) {
      throw new InvalidSettingException(
          "batch", "the URL and headers serve many rows, so they cannot hold placeholders");
    }
    return new BatchWebhook(service(true), writeBacks(), Json.pointer("batch.items", items), index);
  }

  private Service service(boolean batch) {
    if (credentials != null && headers.containsKey(Credentials.HEADER)) {
      throw new InvalidSettingException(
          "headers", "expected an Authorization header or bearer, basic or oauth2, found both");
    }
    Map<String, Template> fixed = new LinkedHashMap<>(headers);
    RequestTemplate template =
        new RequestTemplate(
            method, url, fixed, callHeaders, body(batch), List.copyOf(signers), gzip);
    return new Service(
        template,
        credentials == null ? Credentials.none() : credentials.get(),
        new Transport(trust, proxy, maxReplyBytes),
        errorText == null ? null : new ErrorText(errorText, template.templates(), secrets));
  }

  private Body body(boolean batch) {
    if (Stream.of(json != null, !form.isEmpty(), noBody).filter(given -> given).count() > 1) {
      throw new InvalidSettingException("body", "expected JSON, a form or none, found several");
    } else if (json != null) {
      return new JsonBody(json, batch);
    } else if (form.isEmpty() && !noBody && Request.METHODS_WITH_BODY.contains(method)) {
      return new Body.Envelope(batch);
    } else if (batch) {
      throw new InvalidSettingException("batch", "expected a JSON body to carry the rows");
    }
    return form.isEmpty() ? new Body.Empty() : new Body.Form(List.copyOf(form));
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

  private String secret(String setting, @Nullable String value) {
    String secret = Credentials.required(setting, value);
    secrets.add(secret);
    return secret;
  }

  private static ProxyOptions proxyAt(String text) {
    Url url = Url.fixed("proxy", text);
    if (url.tls() || !url.fixedTarget().equals("/")) {
      throw new InvalidSettingException("proxy", "expected http://host:port");
    }
    return new ProxyOptions().setHost(url.host()).setPort(url.port());
  }
}
