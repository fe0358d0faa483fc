package io.afterword.server.config;

import io.afterword.xml.Credentials;
import io.afterword.xml.XmlHandler;
import io.afterword.xml.XmlLevel;
import io.afterword.xml.XmlMapping;
import io.afterword.xml.XmlType;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The keys of {@link XmlMapping} and {@link XmlHandler}. */
final class XmlBlock {
  private static final String SECRET = "a value";

  private XmlBlock() {}

  static Optional<Action> read(Section xml) {
    Optional<XmlMapping> mapping = mapping(xml);
    // A stand-in for a bad mapping lets the other keys be checked too.
    XmlHandler.Builder builder =
        XmlHandler.builder(
            mapping.orElseGet(() -> XmlMapping.of(XmlLevel.rows("/a").into("a").column("a", "."))));
    xml.set("document-column", Section::text, builder::documentColumn);
    xml.set("url-column", Section::text, builder::urlColumn);
    xml.set("temporary-directory", Section::file, builder::temporaryDirectory);
    xml.section("counts").eachText(builder::count);
    xml.texts("allow").forEach(prefix -> xml.apply("allow", () -> builder.allow(prefix)));
    Section sources = xml.section("sources");
    for (String name : sources.names()) {
      Section source = sources.section(name);
      List<String> prefixes = source.require("allow", "a URL prefix").texts("allow");
      Optional<Credentials> secret = credentials(source);
      if (secret.isPresent()) {
        source.apply("allow", () -> builder.credentials(name, secret.get()));
        source.apply("allow", () -> prefixes.forEach(prefix -> builder.allow(prefix, name)));
      }
    }
    return mapping
        .flatMap(valid -> xml.attempt("", builder::build))
        .map(handler -> new Action(handler, handler.reads(), handler.writes(), false));
  }

  private static Optional<XmlMapping> mapping(Section xml) {
    XmlMapping.Builder builder = XmlMapping.builder();
    xml.section("namespaces").eachText(builder::namespace);
    xml.set("default-namespace", Section::text, builder::defaultNamespace);
    xml.set("dtd", Section::file, builder::dtd);
    xml.texts("ignore").forEach(name -> xml.apply("ignore", () -> builder.ignore(name)));
    xml.set("max-document-size", Section::bytes, builder::maxDocumentBytes);
    xml.set("max-record-size", Section::bytes, builder::maxRecordBytes);
    xml.require("mapping", "a block with rows, into and columns");
    xml.sections("mapping").forEach(level -> level(level).ifPresent(builder::level));
    return xml.attempt("mapping", builder::build);
  }

  private static Optional<XmlLevel> level(Section section) {
    String rows = section.text("rows", "a path such as \"/catalogue/entry\"");
    Steps<XmlLevel> steps = new Steps<>();
    steps.add(section.text("into"), XmlLevel::into);
    Section columns = section.section("columns");
    columns.names().forEach(name -> steps.add(column(columns, name)));
    section
        .section("from-parent")
        .eachText((name, column) -> steps.add(level -> level.fromParent(name, column)));
    section
        .section("from-row")
        .eachText((name, column) -> steps.add(level -> level.fromRow(name, column)));
    section.sections("nested").forEach(nested -> steps.add(level(nested), XmlLevel::nested));
    return section.attempt("rows", () -> steps.applyTo(XmlLevel.rows(rows)));
  }

  private static UnaryOperator<XmlLevel> column(Section columns, String name) {
    if (!columns.isBlock(name)) {
      String path = columns.text(name, "an XPath");
      return level -> level.column(name, path);
    }
    Section column = columns.section(name);
    String path = column.text("path", "an XPath");
    Optional<XmlType> type = column.choice("type", XmlType.class);
    return level ->
        type.isEmpty() ? level.column(name, path) : level.column(name, path, type.get());
  }

  private static Optional<Credentials> credentials(Section source) {
    List<String> given =
        Stream.of("basic", "bearer", "s3")
            .filter(key -> key.equals("bearer") ? SecretKeys.has(source, key) : source.has(key))
            .toList();
    if (!source.check(
        given.size() == 1, "", "expected one of basic, bearer and s3, found " + given.size())) {
      return Optional.empty();
    }
    String kind = given.get(0);
    Supplier<Credentials> latest =
        switch (kind) {
          case "basic" -> basic(source.section(kind));
          case "s3" -> s3(source.section(kind));
          default -> bearer(source);
        };
    return source.attempt(kind, latest).map(valid -> Credentials.from(latest));
  }

  private static Supplier<Credentials> bearer(Section source) {
    Supplier<String> token = SecretKeys.changing(source, "bearer", SECRET);
    return () -> Credentials.bearer(token.get());
  }

  private static Supplier<Credentials> basic(Section basic) {
    Supplier<String> user = SecretKeys.changing(basic, "user", SECRET);
    Supplier<String> password = SecretKeys.changing(basic, "password", SECRET);
    return () -> Credentials.basic(user.get(), password.get());
  }

  private static Supplier<Credentials> s3(Section s3) {
    String endpoint = s3.text("endpoint", "a URL");
    String region = s3.text("region", SECRET);
    Supplier<String> key = SecretKeys.changing(s3, "access-key", SECRET);
    Supplier<String> secret = SecretKeys.changing(s3, "secret-key", SECRET);
    Optional<Supplier<String>> token = SecretKeys.changing(s3, "session-token");
    return () ->
        Credentials.s3(
            endpoint, region, key.get(), secret.get(), token.map(Supplier::get).orElse(null));
  }
}
