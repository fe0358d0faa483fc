/** A process is killed between two steps of a handler, and the next one resumes there. */
@NullMarked
package io.afterword.examples.steps;

import org.jspecify.annotations.NullMarked;
