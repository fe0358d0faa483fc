/**
 * Benchmarks. A {@link io.afterword.bench.Workload} lists trials, each trial runs in a JVM and a
 * database of its own, and the figures they report become tables of medians.
 */
@NullMarked
package io.afterword.bench;

import org.jspecify.annotations.NullMarked;
