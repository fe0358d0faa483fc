/** Spring Boot's auto-configuration of Afterword. */
@NullMarked
package io.afterword.spring;

import org.jspecify.annotations.NullMarked;
