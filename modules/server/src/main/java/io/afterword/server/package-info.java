/**
 * The {@code afterword} program. {@code Cli} lists the commands, {@code Server} is what {@code run}
 * runs, and {@link io.afterword.server.config} turns the file into calls of the Java API.
 */
@NullMarked
package io.afterword.server;

import org.jspecify.annotations.NullMarked;
