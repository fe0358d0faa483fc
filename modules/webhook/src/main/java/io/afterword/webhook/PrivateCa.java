package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.vertx.core.net.TrustOptions;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** Trusts a file's certificates besides the JVM's, which a public token endpoint may need. */
final class PrivateCa {
  private static final String SETTING = "ca-file";

  private PrivateCa() {}

  static TrustOptions trust(Path file) {
    try {
      List<Certificate> trusted = new ArrayList<>(read(file));
      X509TrustManager standard = (X509TrustManager) factory(null).getTrustManagers()[0];
      trusted.addAll(List.of(standard.getAcceptedIssuers()));
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (Certificate certificate : trusted) {
        store.setCertificateEntry("ca" + store.size(), certificate);
      }
      return TrustOptions.wrap(factory(store));
    } catch (IOException e) {
      throw new InvalidSettingException(
          SETTING, "could not read " + file + " (" + e.getClass().getSimpleName() + ")");
    } catch (GeneralSecurityException e) {
      throw new InvalidSettingException(SETTING, "expected PEM certificates in " + file);
    }
  }

  private static Collection<? extends Certificate> read(Path file)
      throws IOException, CertificateException {
    String text = Files.readString(file, ISO_8859_1);
    int start = text.indexOf("-----BEGIN CERTIFICATE-----");
    if (start < 0) {
      throw new CertificateException();
    }
    return CertificateFactory.getInstance("X.509")
        .generateCertificates(new ByteArrayInputStream(text.substring(start).getBytes(ISO_8859_1)));
  }

  private static TrustManagerFactory factory(@Nullable KeyStore store)
      throws GeneralSecurityException {
    TrustManagerFactory factory =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(store);
    return factory;
  }
}
