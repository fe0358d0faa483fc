/** The operations API, which works from any process that can reach the database. */
@NullMarked
package io.afterword.core.internal.admin;

import org.jspecify.annotations.NullMarked;
