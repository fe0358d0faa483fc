package io.afterword.xml;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.net.ConnectException;
import java.net.ProtocolException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Copies a document from a location under an allowed prefix. */
final class Fetcher {
  private static final int MAX_REDIRECTS = 5;
  private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

  record Prefix(Address address, @Nullable Credentials credentials) {
    /** With the credentials of this moment. */
    Prefix current() throws Refusal {
      try {
        return credentials == null ? this : new Prefix(address, credentials.current());
      } catch (IllegalArgumentException e) {
        throw Refusal.temporary("there are no credentials for " + this + ": " + e.getMessage());
      }
    }

    @Override
    public String toString() {
      return address.text();
    }
  }

  private final List<Prefix> prefixes;
  private final HttpClient.Builder clients;
  private volatile HttpClient client;

  Fetcher(List<Prefix> prefixes, @Nullable SSLContext tls) {
    this.prefixes = prefixes;
    HttpClient.Builder builder =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .followRedirects(HttpClient.Redirect.NEVER)
            .connectTimeout(CONNECT_TIMEOUT);
    clients = tls == null ? builder : builder.sslContext(tls);
    client = clients.build();
  }

  void fetch(String url, Download download) throws Refusal, IOException, InterruptedException {
    Address address = Address.parse(url);
    Prefix prefix = prefixOf(address, "the location");
    if (address.scheme().equals("file")) {
      copy(address, prefix, download);
      return;
    }
    for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      URI uri =
          prefix.credentials() instanceof S3Signer s3
              ? s3.uri(address)
              : URI.create(address.text());
      HttpResponse<?> response = get(uri, prefix, download);
      Optional<String> location = response.headers().firstValue("Location");
      if (!REDIRECTS.contains(response.statusCode()) || location.isEmpty()) {
        requireSuccess(response.statusCode(), prefix);
        return;
      }
      address = redirect(uri, location.get());
      prefix = prefixOf(address, "the target of a redirect");
    }
    throw Refusal.permanent("the server redirected more than " + MAX_REDIRECTS + " times");
  }

  /** The longest prefix decides, and only its own credentials are sent. */
  private Prefix prefixOf(Address address, String subject) throws Refusal {
    return prefixes.stream()
        .filter(prefix -> prefix.address().covers(address))
        .max(Comparator.comparingInt(prefix -> prefix.address().folders().size()))
        .orElseThrow(
            () -> Refusal.permanent(subject + " is not under the allowed prefixes " + prefixes))
        .current();
  }

  private static Address redirect(URI from, String location) throws Refusal {
    try {
      Address target = Address.parse(from.resolve(location.replace(" ", "%20")).toString());
      if (!target.isWeb()) {
        throw Refusal.permanent("a redirect can lead only to an https: or http: location");
      }
      return target;
    } catch (IllegalArgumentException e) {
      throw Refusal.permanent("the target of a redirect is not a URL");
    }
  }

  private HttpResponse<?> get(URI uri, Prefix prefix, Download download)
      throws Refusal, IOException, InterruptedException {
    HttpRequest.Builder request = HttpRequest.newBuilder(uri).header("Accept-Encoding", "identity");
    if (prefix.credentials() != null) {
      prefix.credentials().headers(uri, Instant.now()).forEach(request::header);
    }
    try {
      return client.send(request.build(), head -> bodyOf(head, download));
    } catch (ConnectException | HttpConnectTimeoutException e) {
      throw Refusal.temporary("could not connect to the server of " + prefix);
    } catch (IOException | IllegalArgumentException e) {
      // A protocol error quotes what the server sent, which may echo the request.
      boolean quotes = e instanceof ProtocolException || e instanceof IllegalArgumentException;
      throw new IOException(
          "The download from %s failed: %s"
              .formatted(prefix, quotes ? "the answer is not valid HTTP" : e));
    }
  }

  private HttpResponse.BodySubscriber<@Nullable Void> bodyOf(
      HttpResponse.ResponseInfo head, Download download) {
    int status = head.statusCode();
    if (status < 200 || status == 204 || status == 304) {
      // More may follow such a reply. The client would reuse its connection, and cannot close it.
      client = clients.build();
    }
    return status == 200 ? download.subscriber(head) : HttpResponse.BodySubscribers.discarding();
  }

  private static void requireSuccess(int status, Prefix prefix) throws Refusal, IOException {
    String answer = "the server of %s answered with status %d".formatted(prefix, status);
    if (status == 429 || status == 503) {
      throw Refusal.temporary(answer);
    } else if (status < 200 || status == 408 || status >= 500) {
      throw new IOException("The download failed: " + answer);
    } else if (status != 200) {
      throw Refusal.permanent(
          answer + (status == 401 || status == 403 ? "; check the credentials" : ""));
    }
  }

  private static void copy(Address address, Prefix prefix, Download download)
      throws Refusal, IOException {
    try {
      Path file = address.file().toRealPath();
      if (!file.startsWith(prefix.address().file().toRealPath())) {
        throw Refusal.permanent("a link leads out of the allowed prefix " + prefix);
      }
      if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
        throw Refusal.permanent("the location is not a regular file");
      }
      try (SeekableByteChannel source =
          Files.newByteChannel(file, StandardOpenOption.READ, LinkOption.NOFOLLOW_LINKS)) {
        ByteBuffer buffer = ByteBuffer.allocate(1 << 16);
        while (source.read(buffer.clear()) >= 0) {
          download.append(buffer.flip());
        }
      }
    } catch (NoSuchFileException | InvalidPathException e) {
      throw Refusal.permanent("there is no such file under " + prefix);
    } catch (FileSystemException e) {
      throw new IOException(
          "A file under %s cannot be read: %s"
              .formatted(prefix, requireNonNullElse(e.getReason(), e.getClass().getSimpleName())));
    }
  }
}
