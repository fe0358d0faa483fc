package io.afterword.acceptance;

import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.net.impl.ConnectionBase;

/** Valid replies of unusual shapes. */
final class Replies {
  private static final int BLOCKS_A_MEGABYTE = 16;
  private static final Buffer BLOCK = Buffer.buffer(" ".repeat((1 << 20) / BLOCKS_A_MEGABYTE));

  private Replies() {}

  /** Sends a 1xx, after which the final reply is still to come. */
  @SuppressWarnings("FutureReturnValueIgnored") // The client may have hung up.
  static void interim(HttpServerRequest request, int status) {
    // Vert.x has no method for 102.
    ((ConnectionBase) request.connection())
        .channel()
        .writeAndFlush(
            new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.valueOf(status)));
  }

  /** Sends the JSON behind this much white space, as fast as the client reads. */
  static void padded(HttpServerResponse response, String json, int megabytes, boolean chunked) {
    int blocks = megabytes * BLOCKS_A_MEGABYTE;
    if (chunked) {
      response.setChunked(true);
    } else {
      response.putHeader("Content-Length", String.valueOf(blocks * BLOCK.length() + json.length()));
    }
    send(response, blocks, json);
  }

  private static void send(HttpServerResponse response, int blocks, String json) {
    if (blocks == 0) {
      response.end(json);
    } else {
      response.write(BLOCK).onSuccess(written -> send(response, blocks - 1, json));
    }
  }
}
