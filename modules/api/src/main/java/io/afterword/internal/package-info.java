/** What Afterword's modules share. It is not part of the API, and may change in any release. */
@NullMarked
package io.afterword.internal;

import org.jspecify.annotations.NullMarked;
