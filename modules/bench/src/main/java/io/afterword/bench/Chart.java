package io.afterword.bench;

/** Bar charts of the headline results, one under another, as SVG. */
final class Chart {
  private static final int WIDTH = 760;
  private static final int LEFT = 130;
  private static final int LONGEST_BAR = 540;
  private static final int LINE = 26;

  private final StringBuilder shapes = new StringBuilder();
  private int top = 8;

  /** Adds one bar for each contender's median, to a scale that starts at zero. */
  void add(Results results, String figure) {
    if (results.isEmpty()) {
      return;
    }
    text(12, "font-weight='bold'", results.title() + " (" + figure + ")");
    top += LINE + 4;
    double highest =
        results.contenders().stream().mapToDouble(c -> results.median(c, figure)).max().orElse(1);
    for (String contender : results.contenders()) {
      double value = results.median(contender, figure);
      long length = Math.round(LONGEST_BAR * value / highest);
      shapes.append(
          "<rect x='%d' y='%d' width='%d' height='20' fill='%s'/>\n"
              .formatted(
                  LEFT, top + 2, length, contender.equals("Afterword") ? "#1f6feb" : "#9aa4af"));
      text(LEFT - 8, "text-anchor='end'", contender);
      text(LEFT + length + 6, "text-anchor='start'", Results.format(value));
      top += LINE;
    }
    top += 14;
  }

  String svg() {
    return """
        <svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' role='img' \
        font-family='sans-serif' font-size='13' fill='#1f2328'>
        <title>Afterword beside its peers; longer is faster</title>
        <rect width='100%%' height='100%%' fill='white'/>
        %s</svg>
        """
        .formatted(WIDTH, top, shapes);
  }

  private void text(long x, String style, String text) {
    String escaped = text.replace("&", "&amp;").replace("<", "&lt;");
    shapes.append("<text x='%d' y='%d' %s>%s</text>\n".formatted(x, top + 17, style, escaped));
  }
}
