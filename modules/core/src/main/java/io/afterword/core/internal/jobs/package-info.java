/** Carries out replays, backfills and dry runs. */
@NullMarked
package io.afterword.core.internal.jobs;

import org.jspecify.annotations.NullMarked;
