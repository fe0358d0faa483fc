package io.afterword.webhook;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.CombinedChannelDuplexHandler;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestEncoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.net.impl.ConnectionBase;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives Vert.x exactly one reply for each request. Left alone, it takes "102 Processing" for the
 * answer, and whatever follows for the next request's.
 *
 * <p>Interim replies are dropped (RFC 9110, 15.2). Bytes that no request asked for are never read
 * as a reply (RFC 9112, 6.3), and a connection that has or may get such bytes is closed.
 */
final class ReplyDecoder extends HttpResponseDecoder {
  private static final int MAX_HEADER_BYTES = 65_536;

  /** The method of the request that awaits its reply. */
  private @Nullable HttpMethod asked;

  private @Nullable HttpResponse head;

  private ReplyDecoder() {
    super(new HttpDecoderConfig().setMaxHeaderSize(MAX_HEADER_BYTES));
  }

  /** Replaces the codec of a connection that has not carried a request yet. */
  static void install(HttpConnection connection) {
    ChannelPipeline pipeline = ((ConnectionBase) connection).channel().pipeline();
    ReplyDecoder decoder = new ReplyDecoder();
    pipeline.replace(
        HttpClientCodec.class,
        "codec",
        new CombinedChannelDuplexHandler<>(decoder, decoder.new RequestEncoder()));
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // Vert.x notices the closing itself
  protected void decode(ChannelHandlerContext context, ByteBuf bytes, List<Object> out)
      throws Exception {
    if (asked == null) {
      if (discard(bytes)) {
        context.close();
      }
      return;
    }
    super.decode(context, bytes, out);
    if (out.isEmpty()) {
      return;
    }
    if (out.get(0) instanceof HttpResponse begun) {
      if (isInterim(begun)) {
        out.clear();
        return;
      }
      head = begun;
    }
    if (head != null && out.get(out.size() - 1) instanceof LastHttpContent) {
      if (discard(bytes) || !HttpUtil.isKeepAlive(head)) {
        closeAfter(head);
      }
      asked = null;
      head = null;
    }
  }

  @Override
  protected boolean isContentAlwaysEmpty(HttpMessage reply) {
    boolean empty =
        HttpMethod.HEAD.equals(asked)
            || ((HttpResponse) reply).status().code() < 200
            || super.isContentAlwaysEmpty(reply);
    // A service that announces a body where none is allowed may well send it.
    if (empty
        && (HttpUtil.getContentLength(reply, 0L) > 0
            || reply.headers().contains(HttpHeaderNames.TRANSFER_ENCODING))) {
      closeAfter(reply);
    }
    return empty;
  }

  /** After "101 Switching Protocols", which was never asked for, no other reply will come. */
  private static boolean isInterim(HttpResponse reply) {
    int status = reply.status().code();
    return status / 100 == 1 && status != 101 && reply.decoderResult().isSuccess();
  }

  /** Skips the bytes, and says whether they were more than line ends. */
  private static boolean discard(ByteBuf bytes) {
    boolean stray = bytes.forEachByte(unit -> unit == '\r' || unit == '\n') >= 0;
    bytes.skipBytes(bytes.readableBytes());
    return stray;
  }

  /** Vert.x reads this header when the reply ends, before it returns the connection to the pool. */
  private static void closeAfter(HttpMessage reply) {
    reply.headers().set(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
  }

  private final class RequestEncoder extends HttpRequestEncoder {
    @Override
    protected void encodeInitialLine(ByteBuf bytes, HttpRequest request) throws Exception {
      asked = request.method();
      super.encodeInitialLine(bytes, request);
    }
  }
}
