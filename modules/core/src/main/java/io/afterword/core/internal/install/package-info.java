/** Checks definitions against the database, and installs, repairs and removes what they need. */
@NullMarked
package io.afterword.core.internal.install;

import org.jspecify.annotations.NullMarked;
