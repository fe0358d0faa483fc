package io.afterword.webhook;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;

/** How to get access tokens by OAuth2's client credentials grant. Immutable. */
public final class OAuth2 {
  private final Client client;
  private final Map<String, String> parameters;
  private final boolean secretInBody;

  private record Client(
      Url tokenUrl, Supplier<String> id, Supplier<String> password, Secret secret) {}

  private OAuth2(Client client, Map<String, String> parameters, boolean secretInBody) {
    this.client = client;
    this.parameters = parameters;
    this.secretInBody = secretInBody;
  }

  public static OAuth2 clientCredentials(String tokenUrl, String clientId, String clientSecret) {
    return clientCredentials(tokenUrl, Secret.of(clientId), Secret.of(clientSecret));
  }

  public static OAuth2 clientCredentials(String tokenUrl, Secret clientId, Secret clientSecret) {
    Client client =
        new Client(
            Url.fixed("oauth2.token-url", tokenUrl),
            clientId.text("oauth2.client-id"),
            clientSecret.text("oauth2.client-secret"),
            clientSecret);
    return new OAuth2(client, Map.of("grant_type", "client_credentials"), false);
  }

  Url tokenUrl() {
    return client.tokenUrl();
  }

  Secret secret() {
    return client.secret();
  }

  /** Adds a field to the token request, such as {@code scope} or {@code audience}. */
  public OAuth2 parameter(String name, String value) {
    Map<String, String> more = new LinkedHashMap<>(parameters);
    more.put(name, value);
    return new OAuth2(client, more, secretInBody);
  }

  /** Sends the client's id and secret as form fields, for a server that refuses HTTP Basic. */
  public OAuth2 secretInBody() {
    return new OAuth2(client, parameters, true);
  }

  Request tokenRequest() {
    Map<String, String> headers = new LinkedHashMap<>(Map.of("content-type", Body.FORM));
    Map<String, String> fields = new LinkedHashMap<>(parameters);
    if (secretInBody) {
      fields.put("client_id", client.id().get());
      fields.put("client_secret", client.password().get());
    } else {
      headers.put(
          Credentials.HEADER,
          Credentials.basic(
              Escaping.component(client.id().get()), Escaping.component(client.password().get())));
    }
    byte[] body = Body.Form.encode(fields.entrySet().stream());
    return new Request("POST", tokenUrl(), tokenUrl().fixedTarget(), headers, body);
  }
}
