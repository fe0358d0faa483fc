package io.afterword.server;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.PatternLayoutEncoder;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.spi.ContextAwareBase;

/** Logs to standard error. It is code because parsing a Logback file would slow every command. */
public final class Logging extends ContextAwareBase implements Configurator {
  @Override
  public ExecutionStatus configure(LoggerContext loggers) {
    if (System.getProperty("logback.configurationFile") != null) {
      return ExecutionStatus.INVOKE_NEXT_IF_ANY;
    }
    PatternLayoutEncoder encoder = new PatternLayoutEncoder();
    encoder.setContext(loggers);
    encoder.setPattern("%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level %logger{0} %msg %mdc%n");
    encoder.start();
    ConsoleAppender<ILoggingEvent> console = new ConsoleAppender<>();
    console.setContext(loggers);
    console.setTarget("System.err");
    console.setEncoder(encoder);
    console.start();
    loggers.getLogger("ROOT").addAppender(console);
    loggers.getLogger("ROOT").setLevel(Level.WARN);
    loggers
        .getLogger("io.afterword")
        .setLevel(Level.toLevel(System.getenv("AFTERWORD_LOG"), Level.INFO));
    // Scripts wait for its "ready" line.
    loggers.getLogger("io.afterword.server.RunCommand").setLevel(Level.INFO);
    // The driver logs every SQL error, also those that the engine expects and handles.
    loggers.getLogger("org.mariadb.jdbc").setLevel(Level.ERROR);
    // It warns because /metrics starts a moment after the engine, whose first timings it misses.
    loggers.getLogger("io.micrometer.core.instrument.composite").setLevel(Level.ERROR);
    return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
  }
}
