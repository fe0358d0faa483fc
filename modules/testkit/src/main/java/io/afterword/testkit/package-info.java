/** A JUnit Jupiter extension that runs triggers by hand, on a clock that the test moves. */
@NullMarked
package io.afterword.testkit;

import org.jspecify.annotations.NullMarked;
