package io.afterword.core.operations;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.RunStatus;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How one change ended.
 *
 * @param id the change's idempotency key
 * @param key the row's key as text; empty once the row has been forgotten
 * @param job the job that made a replay or backfill, or 0
 * @param summary the outcome's summary, or a dead letter's last error
 * @param written the columns that an {@code Outcome.update} set, each with the first 100 characters
 *     of its value; binary values are in hexadecimal, and TIMESTAMPs in seconds since 1970
 */
public record Run(
    String id,
    String key,
    Operation operation,
    Origin origin,
    long job,
    RunStatus status,
    int attempts,
    @Nullable String summary,
    Map<String, @Nullable String> written,
    Instant capturedAt,
    Instant endedAt) {}
