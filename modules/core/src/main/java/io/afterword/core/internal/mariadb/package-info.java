/** MariaDB's own SQL. docs/architecture.md gives the reasons for its odd forms. */
@NullMarked
package io.afterword.core.internal.mariadb;

import org.jspecify.annotations.NullMarked;
