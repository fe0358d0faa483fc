package io.afterword.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.LinkedHashMap;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Speaks HTTP to a dashboard over a bare socket, since the JDK's client will not set Host. */
record Client(int port, Map<String, String> headers) {

  record Answer(int status, String head, String body) {
    JsonNode json() {
      return Json.MAPPER.readTree(body);
    }

    JsonNode ok() {
      assertThat(status).as(body).isEqualTo(200);
      return json();
    }
  }

  Client(Dashboard dashboard) {
    this(dashboard.port(), Map.of("Host", "127.0.0.1:" + dashboard.port(), "Connection", "close"));
  }

  Client with(String header, String value) {
    Map<String, String> more = new LinkedHashMap<>(headers);
    more.put(header, value);
    return new Client(port, more);
  }

  Answer get(String path) {
    return send("GET", path, "");
  }

  Answer post(String path, Map<String, ?> body) {
    return send("POST", path, Json.MAPPER.writeValueAsString(body));
  }

  Answer send(String method, String path, String body) {
    StringBuilder request = new StringBuilder(method + " " + path + " HTTP/1.1\r\n");
    with("Content-Length", String.valueOf(body.getBytes(UTF_8).length))
        .headers
        .forEach((name, value) -> request.append(name + ": " + value + "\r\n"));
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      socket.getOutputStream().write((request + "\r\n" + body).getBytes(UTF_8));
      String[] parts =
          new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
      return new Answer(Integer.parseInt(parts[0].split(" ")[1]), parts[0], parts[1]);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
