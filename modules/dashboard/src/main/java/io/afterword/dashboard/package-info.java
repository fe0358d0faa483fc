/**
 * Watching Afterword: the {@link io.afterword.dashboard.Dashboard} serves a web page, health checks
 * and metrics, and two listeners feed Micrometer and OpenTelemetry. The database holds the truth,
 * read through the operations API, so any process shows the whole cluster.
 */
@NullMarked
package io.afterword.dashboard;

import org.jspecify.annotations.NullMarked;
