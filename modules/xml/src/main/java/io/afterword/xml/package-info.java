/**
 * Loads XML of any size into tables.
 *
 * <p>{@link io.afterword.xml.XmlHandler} fetches a document outside any transaction, and {@link
 * io.afterword.xml.XmlMapping} loads it inside one. The parser streams; only a <em>record</em>, an
 * element that a top-level row path names, is held as a tree for XPath to read.
 */
@NullMarked
package io.afterword.xml;

import org.jspecify.annotations.NullMarked;
