// The three live charts.
import { h } from "./dom.js";
import { clock, duration, number } from "./format.js";

const WIDTH = 300;
const HEIGHT = 72;
const MIN_SPAN = 30_000;

export function charts(points) {
  const perSecond = (value) => `${number(value)}/s`;
  return h("div.charts",
    chart(points, "Rate", "good", perSecond, [["rate", "changes ended"]]),
    chart(points, "Latency, capture to end", "busy", duration, [["p50", "median"], ["p99", "p99"]]),
    chart(points, "Failures", "bad", perSecond, [["failures", "failed attempts"]]));
}

function chart(points, title, tone, format, series) {
  const last = points.at(-1);
  const end = Date.parse(last?.at);
  const span = Math.max(MIN_SPAN, end - Date.parse(points[0]?.at) || 0);
  const peak = Math.max(0, ...points.flatMap((point) => series.map(([field]) => point[field])));
  const x = (point) => (WIDTH * (1 - (end - Date.parse(point.at)) / span)).toFixed(1);
  const y = (value) => (HEIGHT * (1 - value / (peak || 1))).toFixed(1);
  const show = (value) => (value == null ? "–" : format(value));
  const describe = (point) => series.map(([field, name]) => `${show(point?.[field])} ${name}`).join(", ");

  // A point with no value breaks the curve.
  function curve([field], index) {
    const stretches = [[]];
    for (const point of points) {
      if (point[field] == null) stretches.push([]);
      else stretches.at(-1).push(point);
    }
    return stretches.filter((stretch) => stretch.length).map((stretch) => {
      const line = `M${stretch.map((point) => `${x(point)},${y(point[field])}`).join("L")}h0`;
      return [
        index === 0 && h("path.area", { d: `${line}V${HEIGHT}H${x(stretch[0])}Z` }),
        h("path.curve", { d: line, opacity: index === 0 ? 1 : 0.55 }),
      ];
    });
  }

  const hints = points.slice(1).map((point, i) =>
    h("rect", { x: x(points[i]), width: x(point) - x(points[i]), height: HEIGHT },
      h("title", `${clock(point.at)}: ${describe(point)}`)));
  return h(`figure.card.chart.${tone}`,
    h("figcaption", h("p.soft", title),
      h("p.row.soft", series.map(([field, name]) => h("span", h("strong", show(last?.[field])), name)))),
    h("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": `${title}: ${describe(last)}` },
      h("line", { x2: WIDTH, y1: HEIGHT, y2: HEIGHT }), series.map(curve), hints),
    h("div.row.spread",
      h("small", last ? `Last ${duration(span)}` : "Waiting for the first readings"),
      peak > 0 && h("small", `Peak ${format(peak)}`)));
}
