// One trigger: its figures, runs, definition and SQL.
import { ApiError, get, post } from "./api.js";
import { charts } from "./charts.js";
import { confirm } from "./dialog.js";
import { h } from "./dom.js";
import { ago, between, duration, number, words } from "./format.js";
import { askForJob, jobTable } from "./jobs.js";
import { address, badge, card, count, empty, notice, pager, rowLink, table, tabs } from "./widgets.js";

export const STATUSES = ["done", "dead", "superseded", "coalesced", "expired", "discarded", "excluded"];

export const stateBadges = (status) => h("span.row",
  !(status.stalled && status.state === "running") && badge(status.state),
  status.stalled && badge("stalled"),
  !status.capturing && badge("capture_off"));

export const backlog = (status) => [status.estimated && "≈ ", count(status.pending)];

export async function trigger(parameters, { triggers, may }) {
  const { trigger: name, tab = "runs" } = parameters;
  const [definition, points, jobs] = await Promise.all(
    ["definition", "charts", "jobs"].map((path) => get(path, { trigger: name })));
  const status = triggers.find((each) => each.name === name);
  if (!status) throw new ApiError(404, `The status of ${name} has not been read yet.`);
  const active = jobs.filter((job) => !job.over);
  const link = (id, text) => [text, address("trigger", { trigger: name, tab: id }), tab === id];
  return [
    h("div.row.spread",
      h("div.row", h("h1", name), stateBadges(status), h("span.soft", `on ${status.table}`)),
      may.change && controls(status, definition, may)),
    explanations(status),
    figures(status),
    charts(points),
    active.length > 0 && card("Jobs in progress", null, jobTable(active, may)),
    tabs("Details", [link("runs", "Recent runs"), link("definition", "Definition"), link("sql", "Generated SQL")]),
    tab === "definition" ? facts(definition)
      : tab === "sql" ? h("section.card", h("pre", { tabindex: 0 }, definition.sql))
      : await runs(parameters),
  ];
}

function controls({ name, paused, gaps }, { repeatable }, may) {
  const [verb, done, text] = paused
    ? ["Resume", "Resumed", "The handler is called again, beginning with the changes that have waited."]
    : ["Pause", "Paused", "Calls stop on every node. Changes are still captured, and wait until you resume."];
  const flip = () => confirm({
    title: `${verb} ${name}?`, text, verb,
    act: () => post(verb.toLowerCase(), { trigger: name }).then(() => `${done} ${name}`),
  });
  const title = !repeatable && "Only a trigger that is declared repeatable may run again on old data";
  return h("div.row", h("button", { onclick: flip }, verb), ["replay", "backfill"].map((kind) =>
    h("button", { disabled: !repeatable && !(kind === "backfill" && gaps.length > 0), title, onclick: () => askForJob(name, kind, may) }, words(kind))));
}

const explanations = ({ state, gaps, holdups }) => [
  state === "paused" && notice("warn", "Paused.", "Changes are captured, and wait until the trigger is resumed."),
  state === "no_engine" && notice("bad", "No engine.", "Changes are captured, and wait for an engine that has this trigger's handler."),
  state === "breaker_open" && notice("warn", "The service is unavailable.", "Changes wait without using attempts, and go on when a probe succeeds."),
  holdups.filter(({ kind }) => kind !== "paused").map(({ kind, cause, since }) =>
    notice("warn", `${words(kind)}:`, h("code", cause), " First met ", ago(since), ".")),
  gaps.map((gap) => notice("warn", "Changes were not captured", "from ", ago(gap.from), " until ", gap.to ? ago(gap.to) : "now",
    `: ${gap.reason}. A backfill covers the gap.`)),
];

function figures(status) {
  const figure = (name, value) => h("div", h("dt", name), h("dd", value));
  return h("dl.card.padded.figures",
    figure("Backlog", backlog(status)),
    figure("Oldest pending", status.oldestPending == null ? h("span.soft", "–") : duration(status.oldestPending)),
    figure("In a call", count(status.running)),
    figure("Retrying", count(status.retrying, "warn")),
    status.awaiting > 0 && figure("Awaiting a callback", count(status.awaiting)),
    figure("Dead letters", h("a", { href: address("dead", { trigger: status.name }) }, count(status.dead, "bad"))),
    figure("Done in all", number(status.counters.endings.done ?? 0)));
}

async function runs({ trigger, status, cursor }) {
  const page = await get("runs", { trigger, status, cursor });
  const choose = (value) => h("a", { href: address("trigger", { trigger, status: value }), "aria-current": value === status && "true" }, words(value ?? "all"));
  return h("section.card", { "data-fast": address("trigger", { trigger, status, cursor }) },
    h("header.row.choices", { role: "group", "aria-label": "Status" }, [undefined, ...STATUSES].map(choose)),
    page.items.length === 0
      ? page.next ? empty("None in this stretch of history", "The next page looks further back.")
        : status ? empty(`No ${status} runs`, "None of the runs that are kept has this status.")
        : empty("No runs yet", "Change a row of the table, and its run appears here.")
      : table(page.items, (run) => run.id, [
        ["Row", (run) => (run.key ? rowLink(trigger, run.key) : h("span.soft", "Forgotten"))],
        ["Change", (run) => words(run.origin === "live" ? run.operation : run.origin)],
        ["Status", (run) => badge(run.status)],
        ["Summary", (run) => run.summary && h("code", run.summary), "wide"],
        ["Attempts", (run) => run.attempts, "number"],
        ["Took", (run) => between(run.capturedAt, run.endedAt), "number"],
        ["Ended", (run) => ago(run.endedAt), "number"],
      ]),
    pager("trigger", { trigger, status, cursor }, page.next));
}

function facts(definition) {
  const code = (value) => (value.length ? h("code", [value].flat().join(", ")) : h("span.soft", "–"));
  const yes = (value) => (value ? "Yes" : "No");
  return h("dl.card.padded.facts", [
    ["Table", code(definition.table)],
    ["Key", code(definition.key)],
    ["On", code(definition.on)],
    ["Watches", code(definition.watch)],
    ["When", code(definition.when)],
    ["Captures", code(definition.columns)],
    ["Writes", code(definition.writes)],
    ["Ordered by", code(definition.orderBy || definition.key)],
    ["Priority", code(definition.priority)],
    ["Mailboxes", definition.mailboxes],
    ["Repeatable", yes(definition.repeatable)],
    ["Strict order", yes(definition.strict)],
    ["Clears on change", yes(definition.clearOnChange)],
  ].map(([name, value]) => [h("dt", name), h("dd", value)]));
}
