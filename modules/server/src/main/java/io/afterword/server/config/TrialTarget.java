package io.afterword.server.config;

import io.afterword.Row;
import io.afterword.TriggerHandler;
import io.afterword.core.Trigger;
import io.afterword.core.spi.Tables;
import java.time.Duration;
import javax.sql.DataSource;

/** One of the file's triggers, as {@code afterword try} needs it. */
public record TrialTarget(
    Trigger<Row> trigger,
    TriggerHandler<Row> handler,
    Duration timeout,
    Tables tables,
    DataSource database) {}
