package io.afterword.xml;

import io.afterword.xml.TreeReader.Tag;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.function.BooleanSupplier;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamReader;
import net.sf.saxon.om.NamespaceMap;
import net.sf.saxon.om.NodeInfo;
import net.sf.saxon.trans.XPathException;
import org.jspecify.annotations.Nullable;

/** Cuts a document into small ones, each a record inside the start tags of its ancestors. */
final class RecordReader {
  /** An element outside any record, with the state of each record path inside it. */
  private record Open(Tag tag, long[] states) {}

  private final Plan plan;
  private final XMLStreamReader event;
  private final TreeReader trees;
  private final Deque<Open> ancestors = new ArrayDeque<>();
  private final long[] startStates;
  private final MissedRecords missedRecords;

  RecordReader(
      Plan plan,
      XmlInput input,
      MissedValues missedValues,
      long maxRecordBytes,
      BooleanSupplier abandoned) {
    this.plan = plan;
    this.event = input.event();
    trees = new TreeReader(plan.setup, input, maxRecordBytes, abandoned, missedValues::note);
    missedRecords = new MissedRecords(plan);
    startStates = new long[plan.recordPaths.size()];
    Arrays.fill(startStates, RecordPath.START);
  }

  /** The next record's element, or null at the end. */
  @Nullable NodeInfo next() throws InvalidXmlException, IOException, XPathException {
    while (trees.advance() != XMLStreamConstants.END_DOCUMENT) {
      if (event.isEndElement()) {
        ancestors.removeLast();
        missedRecords.leave();
      } else if (event.isStartElement()) {
        Open parent = ancestors.peekLast();
        Tag tag = trees.tag(parent == null ? NamespaceMap.emptyMap() : parent.tag().namespaces());
        long[] outside = parent == null ? startStates : parent.states();
        long[] states = new long[outside.length];
        for (int i = 0; i < states.length; i++) {
          RecordPath path = plan.recordPaths.get(i);
          states[i] = path.enter(outside[i], tag.name());
          if (path.isMatch(states[i])) {
            missedRecords.matched(i);
            return trees.element(tag, ancestors.stream().map(Open::tag).toList());
          }
        }
        missedRecords.enter(tag.name(), tag.attributes(), tag.at(), outside, states);
        ancestors.addLast(new Open(tag, states));
      }
    }
    missedRecords.end();
    return null;
  }
}
