/** What the database itself must be able to call. It may change in any release. */
@NullMarked
package io.afterword.messaging.internal;

import org.jspecify.annotations.NullMarked;
