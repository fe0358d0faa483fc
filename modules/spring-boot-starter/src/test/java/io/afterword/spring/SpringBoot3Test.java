package io.afterword.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;

/** The starter in a process that has the libraries of Spring Boot 3. */
class SpringBoot3Test {
  @ImportAutoConfiguration(AfterwordAutoConfiguration.class)
  static class Application {
    public static void main(String[] arguments) {
      SpringApplication.run(Application.class).close();
    }
  }

  @Test
  void startUpNamesTheVersionAndTheDependencyToUse() throws Exception {
    Stream<String> others =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> !new File(entry).getName().matches("(spring|logback|log4j).*\\.jar"));
    Process application =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                Stream.concat(Stream.of("target/boot3/*"), others)
                    .collect(joining(File.pathSeparator)),
                Application.class.getName())
            .redirectErrorStream(true)
            .start();
    assertThat(new String(application.getInputStream().readAllBytes(), UTF_8))
        .contains("needs Spring Boot 4, found 3.", "io.afterword:afterword-core");
    assertThat(application.waitFor()).isNotZero();
  }
}
