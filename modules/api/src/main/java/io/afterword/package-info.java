/** What an application writes: trigger annotations, handlers, and the outcomes they return. */
@NullMarked
package io.afterword;

import org.jspecify.annotations.NullMarked;
