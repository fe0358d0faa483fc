package io.afterword.core.internal.akka;

import akka.remote.artery.tcp.SSLEngineProvider;
import io.afterword.core.internal.cluster.Tls;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import scala.Option;

/** Gives remoting its {@code Tls}. The handshake has checked the peer's key; its name is free. */
record MutualTls(Tls tls) implements SSLEngineProvider {
  @Override
  public SSLEngine createServerSSLEngine(String host, int port) {
    return tls.engine(host, port, false);
  }

  @Override
  public SSLEngine createClientSSLEngine(String host, int port) {
    return tls.engine(host, port, true);
  }

  @Override
  public Option<Throwable> verifyClientSession(String host, SSLSession session) {
    return Option.empty();
  }

  @Override
  public Option<Throwable> verifyServerSession(String host, SSLSession session) {
    return Option.empty();
  }
}
