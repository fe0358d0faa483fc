/** Three nodes on one MariaDB, one of which is killed. */
@NullMarked
package io.afterword.examples.cluster;

import org.jspecify.annotations.NullMarked;
