/** A queue, a stream, a workflow and an XML load, each as a small program. */
@NullMarked
package io.afterword.examples.messaging;

import org.jspecify.annotations.NullMarked;
