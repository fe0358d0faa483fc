package io.afterword.core.internal.cluster;

import io.afterword.core.AfterwordException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.util.Collections;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManagerFactory;

/** Mutual TLS that trusts the certificates in the node's key file, and no others. */
public record Tls(SSLContext context) {
  public static Tls load(Path file, String password) {
    try (InputStream bytes = Files.newInputStream(file)) {
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(bytes, password.toCharArray());
      requireKey(store);
      KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
      keys.init(store, password.toCharArray());
      TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(store);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
      return new Tls(context);
    } catch (IOException | GeneralSecurityException e) {
      throw new AfterwordException(
          "key file %s must be a PKCS #12 file with a key, as `afterword cluster-keys DIR` makes; found %s"
              .formatted(file, e),
          e);
    }
  }

  public SSLEngine engine(String host, int port, boolean client) {
    SSLEngine engine = context.createSSLEngine(host, port);
    engine.setUseClientMode(client);
    engine.setNeedClientAuth(!client);
    engine.setEnabledProtocols(new String[] {"TLSv1.3"});
    return engine;
  }

  private static void requireKey(KeyStore store) throws KeyStoreException {
    for (String alias : Collections.list(store.aliases())) {
      if (store.entryInstanceOf(alias, KeyStore.PrivateKeyEntry.class)) {
        return;
      }
    }
    throw new KeyStoreException("no private key");
  }
}
