package io.afterword.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;

/** Makes the key with which a cluster's nodes recognise each other. */
public final class ClusterKeys {
  /** The format demands a password. The file's permissions are what protect it. */
  static final String PASSWORD = "afterword";

  private static final String FILE = "cluster.p12";
  private static final String OPTIONS =
      "-genkeypair -keyalg EC -groupname secp256r1 -alias afterword -dname CN=afterword-cluster"
          + " -startdate -1d -validity 36500 -storetype PKCS12 -storepass "
          + PASSWORD;

  private ClusterKeys() {}

  /**
   * Writes a new key to {@code cluster.p12} in the directory, readable by its owner alone. Give
   * every node a copy, as its {@link ClusterSettings#keyFile(Path)}.
   *
   * @return the file
   * @throws AfterwordException if the file exists, since a new key would shut out its cluster
   */
  public static Path create(Path directory) {
    Path file = directory.resolve(FILE);
    try {
      // A temporary directory is private, so nobody reads the key before it is protected.
      Path workshop = Files.createTempDirectory(Files.createDirectories(directory), ".keys");
      Path draft = workshop.resolve(FILE);
      try {
        generate(draft);
        return Files.move(draft, file);
      } finally {
        Files.deleteIfExists(draft);
        Files.delete(workshop);
      }
    } catch (FileAlreadyExistsException e) {
      throw new AfterwordException(
          "Cannot make a cluster key: " + e.getFile() + " exists; name another directory", e);
    } catch (IOException e) {
      throw new AfterwordException("Cannot make a cluster key in " + directory + ": " + e, e);
    }
  }

  /** Java has no API that makes a certificate, but every runtime has keytool. */
  private static void generate(Path file) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    command.addAll(List.of(OPTIONS.split(" ")));
    command.addAll(List.of("-keystore", file.toAbsolutePath().toString()));
    Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
    keytool.getOutputStream().close();
    String output = new String(keytool.getInputStream().readAllBytes(), UTF_8);
    if (keytool.onExit().join().exitValue() != 0) {
      throw new IOException("keytool failed: " + output.strip());
    }
    PosixFileAttributeView posix = Files.getFileAttributeView(file, PosixFileAttributeView.class);
    if (posix != null) {
      posix.setPermissions(PosixFilePermissions.fromString("rw-------"));
    }
  }
}
