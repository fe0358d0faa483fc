/**
 * The application's own code, bound and checked: a trigger with its table, handler and settings,
 * and the listeners.
 */
@NullMarked
package io.afterword.core.internal.trigger;

import org.jspecify.annotations.NullMarked;
