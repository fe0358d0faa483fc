package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/** The release archive, unpacked in a folder outside the checkout. */
record Installed(Path launcher, Path folder) {
  /** One process of the launcher, with its two outputs in files. */
  record Launch(Process process, Path outFile, Path errFile) implements AutoCloseable {
    String out() throws IOException {
      return Files.readString(outFile);
    }

    String err() throws IOException {
      return Files.readString(errFile);
    }

    Launch awaitReady() {
      ServerCase.eventually(() -> assertThat(err()).contains("ready"));
      return this;
    }

    int exitCode() {
      return process.onExit().join().exitValue();
    }

    /** What it printed as its result, once it has succeeded. */
    String ok() throws IOException {
      int code = exitCode();
      assertThat(code).as(err()).isZero();
      return out();
    }

    @Override
    public void close() {
      process.destroyForcibly().onExit().join();
    }
  }

  static Installed unpack(Path folder) throws IOException, InterruptedException {
    Path home = Files.createDirectories(folder.resolve("with space"));
    Process tar =
        new ProcessBuilder(
                "tar", "-xzf", System.getProperty("afterword.archive"), "--strip-components=1")
            .directory(home.toFile())
            .inheritIO()
            .start();
    assertThat(tar.waitFor()).isZero();
    return new Installed(
        Files.createSymbolicLink(folder.resolve("afterword"), home.resolve("bin/afterword")), home);
  }

  Launch start(Path directory, Map<String, String> environment, String... arguments)
      throws IOException {
    Path out = Files.createTempFile(directory, "out", ".txt");
    Path err = Files.createTempFile(directory, "err", ".txt");
    ProcessBuilder command =
        new ProcessBuilder(
                Stream.concat(Stream.of(launcher.toString()), Stream.of(arguments)).toList())
            .directory(directory.toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    command.environment().put("JAVA_HOME", System.getProperty("java.home"));
    command.environment().putAll(environment);

    return new Launch(command.start(), out, err);
  }
}
