package io.afterword.xml;

import net.sf.saxon.Configuration;
import net.sf.saxon.lib.Feature;
import net.sf.saxon.om.NodeName;
import net.sf.saxon.s9api.Processor;
import net.sf.saxon.s9api.XPathCompiler;

/** The one XPath set-up: paths fetch nothing, and documents may add only so many names. */
final class XPathSetup {
  /** Saxon remembers each name it meets, and has room for a million. */
  private static final int NAMES_BEFORE_RENEWAL = 100_000;

  final Configuration configuration;
  private final Processor processor = new Processor(false);
  private volatile boolean worn;

  XPathSetup() {
    processor.setConfigurationProperty(Feature.ALLOWED_PROTOCOLS, "");
    configuration = processor.getUnderlyingConfiguration();
  }

  XPathCompiler newCompiler() {
    XPathCompiler compiler = processor.newXPathCompiler();
    compiler.setWarningHandler(warning -> {});
    compiler.declareNamespace("xs", "http://www.w3.org/2001/XMLSchema");
    return compiler;
  }

  void register(NodeName name) {
    if (name.obtainFingerprint(configuration.getNamePool()) > NAMES_BEFORE_RENEWAL) {
      worn = true;
    }
  }

  /** Whether documents have brought so many names that a new set-up should take over. */
  boolean isWorn() {
    return worn;
  }
}
