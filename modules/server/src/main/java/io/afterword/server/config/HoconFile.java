package io.afterword.server.config;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigIncludeContext;
import com.typesafe.config.ConfigIncluder;
import com.typesafe.config.ConfigIncluderClasspath;
import com.typesafe.config.ConfigIncluderFile;
import com.typesafe.config.ConfigIncluderURL;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigSyntax;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Parses one file and those that it includes. The parser's own includes pass over a missing file,
 * and find nothing beside a file that was named without a folder.
 */
final class HoconFile
    implements ConfigIncluder, ConfigIncluderFile, ConfigIncluderURL, ConfigIncluderClasspath {
  private static final long MAX_BYTES = 4 << 20;

  private final Path path;
  private final @Nullable HoconFile includedBy;

  private HoconFile(Path path, @Nullable HoconFile includedBy) {
    this.path = path;
    this.includedBy = includedBy;
  }

  static Config parse(Path path) {
    return new HoconFile(path, null).parse();
  }

  private Config parse() {
    try {
      if (Files.size(path) > MAX_BYTES) {
        throw bad("expected a configuration of at most 4 MiB, found more");
      }
      if (includedBy != null && includedBy.isReading(path)) {
        throw includedBy.bad("it includes " + path + ", which is already being read");
      }
      // The parser would replace malformed bytes silently.
      String text = Files.readString(path);
      if (text.indexOf('\n') < 0 && text.strip().indexOf('\r') >= 0) {
        throw bad("expected lines that end in LF or CRLF, found CR alone; convert them");
      }
      return ConfigFactory.parseFile(
          path.toFile(),
          ConfigParseOptions.defaults()
              .setSyntax(ConfigSyntax.CONF)
              .setAllowMissing(false)
              .setIncluder(this));
    } catch (NoSuchFileException e) {
      throw includedBy == null
          ? bad("no such file; name one with --config FILE, or write one with `afterword init`")
          : includedBy.bad("it includes " + path + ", but there is no such file");
    } catch (CharacterCodingException e) {
      throw bad("expected UTF-8 text, found another encoding; save the file as UTF-8");
    } catch (IOException e) {
      throw bad("cannot be read: " + e);
    } catch (StackOverflowError e) {
      throw bad("its blocks are nested too deeply");
    }
  }

  /** HOCON lets the name leave out its extension. */
  @Override
  public ConfigObject include(ConfigIncludeContext context, String name) {
    Path file =
        Stream.of(name, name + ".conf", name + ".json")
            .map(path::resolveSibling)
            .filter(Files::isRegularFile)
            .findFirst()
            .orElse(path.resolveSibling(name));
    return new HoconFile(file, this).parse().root();
  }

  @Override
  public ConfigObject includeFile(ConfigIncludeContext context, File file) {
    return include(context, file.getPath());
  }

  @Override
  public ConfigObject includeURL(ConfigIncludeContext context, URL url) {
    throw bad("include: expected a file, found url(...)");
  }

  @Override
  public ConfigObject includeResources(ConfigIncludeContext context, String name) {
    throw bad("include: expected a file, found classpath(...)");
  }

  @Override
  public ConfigIncluder withFallback(ConfigIncluder fallback) {
    return this;
  }

  private boolean isReading(Path file) throws IOException {
    return Files.isSameFile(path, file) || (includedBy != null && includedBy.isReading(file));
  }

  private BadFileException bad(String problem) {
    return new BadFileException(List.of(path + ": " + problem));
  }
}
