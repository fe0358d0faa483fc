package io.afterword.core.internal.delivery;

import java.util.concurrent.Executor;

/**
 * The threads that hold connections.
 *
 * @param statements runs the engine's own statements
 * @param transactions runs handlers' SQL, on fewer threads than there are connections
 * @param openWork ends when the last of those threads does
 */
public record JdbcThreads(Executor statements, Executor transactions, OpenWork openWork) {}
