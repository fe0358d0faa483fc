/**
 * The {@code afterword} program. {@code Cli} lists the commands, and {@link
 * io.afterword.server.config} turns the file into calls of the Java API.
 */
@NullMarked
package io.afterword.server;

import org.jspecify.annotations.NullMarked;
