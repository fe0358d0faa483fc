/** The test kit in a Spring Boot test. It needs afterword-testkit. */
@NullMarked
package io.afterword.spring.test;

import org.jspecify.annotations.NullMarked;
