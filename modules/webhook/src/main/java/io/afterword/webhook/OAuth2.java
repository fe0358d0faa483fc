package io.afterword.webhook;

import java.util.LinkedHashMap;
import java.util.Map;

/** How to get access tokens by OAuth2's client credentials grant. Immutable. */
public final class OAuth2 {
  private final Url tokenUrl;
  private final String clientId;
  private final String clientSecret;
  private final Map<String, String> parameters;
  private final boolean secretInBody;

  private OAuth2(
      Url tokenUrl,
      String clientId,
      String clientSecret,
      Map<String, String> parameters,
      boolean secretInBody) {
    this.tokenUrl = tokenUrl;
    this.clientId = clientId;
    this.clientSecret = clientSecret;
    this.parameters = parameters;
    this.secretInBody = secretInBody;
  }

  public static OAuth2 clientCredentials(String tokenUrl, String clientId, String clientSecret) {
    return new OAuth2(
        Url.fixed("oauth2.token-url", tokenUrl),
        Credentials.required("oauth2.client-id", clientId),
        Credentials.required("oauth2.client-secret", clientSecret),
        Map.of("grant_type", "client_credentials"),
        false);
  }

  /** Adds a field to the token request, such as {@code scope} or {@code audience}. */
  public OAuth2 parameter(String name, String value) {
    Map<String, String> more = new LinkedHashMap<>(parameters);
    more.put(name, value);
    return new OAuth2(tokenUrl, clientId, clientSecret, more, secretInBody);
  }

  /** Sends the client's id and secret as form fields, for a server that refuses HTTP Basic. */
  public OAuth2 secretInBody() {
    return new OAuth2(tokenUrl, clientId, clientSecret, parameters, true);
  }

  Request tokenRequest() {
    Map<String, String> headers = new LinkedHashMap<>(Map.of("content-type", Body.FORM));
    Map<String, String> fields = new LinkedHashMap<>(parameters);
    if (secretInBody) {
      fields.put("client_id", clientId);
      fields.put("client_secret", clientSecret);
    } else {
      headers.put(
          Credentials.HEADER,
          Credentials.basic(Escaping.component(clientId), Escaping.component(clientSecret)));
    }
    byte[] body = Body.Form.encode(fields.entrySet().stream());
    return new Request("POST", tokenUrl, tokenUrl.fixedTarget(), headers, body);
  }
}
