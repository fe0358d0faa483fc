/**
 * Reads the configuration file, and {@code Deployment} starts what it describes. Each block has one
 * class, which only translates: defaults and rules stay with the builders that it calls. Problems
 * are collected with their lines and reported together, and quote no value that could be a secret.
 */
@NullMarked
package io.afterword.server.config;

import org.jspecify.annotations.NullMarked;
