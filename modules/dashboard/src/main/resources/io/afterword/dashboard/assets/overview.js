// The whole cluster on one page.
import { get } from "./api.js";
import { charts } from "./charts.js";
import { h } from "./dom.js";
import { ago, duration, number, plural } from "./format.js";
import { backlog, stateBadges } from "./trigger.js";
import { address, badge, card, count, empty, notice, table, triggerLink } from "./widgets.js";

export async function overview(parameters, { triggers, health }) {
  const [points, nodes, queues, streams] = await Promise.all(["charts", "nodes", "queues", "streams"].map((path) => get(path)));
  const pending = triggers.reduce((sum, each) => sum + each.pending, 0);
  return [
    h("div.row.spread", h("h1", "Overview"),
      h("p.soft", `${plural(triggers.length, "trigger")} · ${plural(nodes.length, "node")} · ${number(pending)} pending`)),
    health.warnings.map((warning) => notice("warn", "Note:", warning)),
    charts(points),
    card("Triggers", null, triggers.length ? triggerTable(triggers) :
      empty("No triggers yet", "Declare one with @AsyncTrigger or in the server's file, and start the engine. It appears here within seconds.")),
    queues.length > 0 && card("Queues", null, queueTable(queues)),
    streams.length > 0 && card("Streams", null, streamTable(streams)),
    card("Nodes", null, nodes.length ? nodeTable(nodes) :
      empty("No engine is running", "Changes are still captured. They are handled as soon as an engine starts.")),
  ];
}

const triggerTable = (triggers) => table(triggers, (each) => each.name, [
  ["Trigger", (each) => [triggerLink(each.name), h("span.soft", ` on ${each.table}`)]],
  ["State", stateBadges],
  ["Backlog", backlog, "number"],
  ["Oldest pending", (each) => (each.oldestPending == null ? h("span.soft", "–") : duration(each.oldestPending)), "number"],
  ["In a call", (each) => count(each.running), "number"],
  ["Retrying", (each) => count(each.retrying, "warn"), "number"],
  triggers.some((each) => each.awaiting > 0) && ["Awaiting a callback", (each) => count(each.awaiting), "number"],
  ["Dead letters", (each) => each.dead === 0 ? count(0) :
    h("a.bad.toned", { href: address("dead", { trigger: each.name }) }, number(each.dead)), "number"],
]);

const queueTable = (queues) => table(queues, (queue) => queue.name, [
  ["Queue", (queue) => [h("strong", queue.name), h("span.soft", ` ${queue.format}`)]],
  ["State", (queue) => badge(queue.stopped ? "stopped" : "running")],
  ["Subscribers", ({ subscribers }) => subscribers.length === 0 ? h("span.soft", "None") :
    h("div.row", subscribers.map((each) => triggerLink(each.name)))],
  ["Longest backlog", (queue) => count(Math.max(0, ...queue.subscribers.map((each) => each.pending))), "number"],
  ["Dead letters", (queue) => count(queue.subscribers.reduce((sum, each) => sum + each.dead, 0), "bad"), "number"],
]);

const streamTable = (streams) => table(streams, (stream) => stream.name, [
  ["Stream", (stream) => [h("strong", stream.name), h("span.soft", ` on ${stream.table}`), stream.problem && h("p.toned.bad", stream.problem)]],
  ["Shows", (stream) => (stream.appendOnly ? "Inserts" : "Net changes")],
  ["Task", (stream) => (stream.task ? triggerLink(stream.task) : h("span.soft", "None"))],
  ["Unconsumed", (stream) => count(stream.depth), "number"],
]);

const nodeTable = (nodes) => table(nodes, (node) => node.id, [
  ["Node", (node) => h("code", node.id)],
  ["Mailboxes", ({ mailboxes }) => Object.keys(mailboxes).length === 0 ? h("span.soft", "Standing by") :
    h("div.row", Object.entries(mailboxes).map(([name, owned]) => h("span.badge", `${name} ${ranges(owned)}`)))],
  ["Last seen", (node) => ago(node.lastSeen), "number"],
]);

/** [0, 1, 2, 5] becomes "0–2, 5". */
function ranges(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  const ends = sorted.filter((n) => !sorted.includes(n + 1));
  return sorted.filter((n) => !sorted.includes(n - 1)).map((n, i) => (n === ends[i] ? n : `${n}–${ends[i]}`)).join(", ");
}
