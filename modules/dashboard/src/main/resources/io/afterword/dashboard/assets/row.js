// Why has this row no result yet? The answer first, then the row's changes, latest first.
import { get } from "./api.js";
import { deadLetterButtons } from "./dead-letters.js";
import { h } from "./dom.js";
import { ago, between, plural, sentence, words } from "./format.js";
import { awaitsCallback, event, stepEvent } from "./steps.js";
import { badge, card, empty, stackTrace, tone, triggerLink, value } from "./widgets.js";

const ENDINGS = {
  done: "Done",
  dead: "Became a dead letter",
  superseded: "Superseded: the row had changed or gone, so nothing was written",
  coalesced: "Coalesced: a later change was delivered in its place",
  expired: "Expired before it was handled",
  discarded: "Discarded by an operator",
  excluded: "Excluded: the trigger's definition does not include it",
};

export async function row({ trigger, key }, { may }) {
  const [timeline, definition] = await Promise.all([get("timeline", { trigger, key }), get("definition", { trigger })]);
  const entries = timeline.entries.toReversed();
  return [
    h("div", h("p.soft", triggerLink(trigger), ` on ${definition.table}`), h("h1", `Row ${timeline.key}`)),
    answer(timeline, entries, definition, may),
    h("div.split",
      h("div.stack",
        entries.map((entry, i) => change(entry, trigger, may, i === 0 && !timeline.waitingFor)),
        entries.length === 0 && h("div.card", empty("No changes", "Nothing is pending for this key, and no run is kept.")),
        timeline.truncated && h("p.soft", "The row has more changes than are shown.")),
      card("The row now", null, timeline.row
        ? h("dl.padded.facts", Object.entries(timeline.row).map(([column, text]) => [
          h("dt", column), h("dd", value(text), definition.writes.includes(column) && h("span.badge.busy", "Result column"))]))
        : empty("No such row", `${definition.table} has no row with this key.`))),
  ];
}

function answer({ trigger, row, waitingFor, erased }, entries, definition, may) {
  const say = (kind, title, text, buttons) => h(`section.notice.answer.row.spread.${kind}`, { "aria-live": "polite" },
    h("div", h("h2.toned", title), h("p", text)), buttons);
  const run = entries.find((entry) => entry.run && !["coalesced", "excluded"].includes(entry.run.status))?.run;
  if (waitingFor) {
    const error = entries.findLast((entry) => !entry.run)?.failedAttempts.at(-1)?.error;
    return say("warn", "Waiting", [sentence(waitingFor), error && !waitingFor.includes(error) && h("small", "Last error: ", h("code", error))]);
  }
  if (run?.status === "dead") {
    return say("bad", `Failed for good after ${plural(run.attempts, "attempt")}`, h("code", run.summary),
      may.change && deadLetterButtons(trigger, { id: run.id }, 1, run.summary));
  }
  if (erased.length > 0) {
    return say("warn", "Result erased", `A writer has set ${erased.join(", ")} back to NULL.`);
  }
  if (run?.status === "done") {
    return say("good", "Handled", "The latest change is done, and nothing is pending.");
  }
  if (run) return say("plain", "Nothing is pending", `${ENDINGS[run.status]}.`);
  return row
    ? say("plain", "No change of this row is on record",
      `It may be older than the trigger or than the kept history${definition.when ? `, or not match ${definition.when}` : ""}.${definition.repeatable ? " A backfill handles existing rows." : ""}`)
    : say("plain", "No row has this key", `The key is ${definition.key.join(",")}. A change is seen only once its transaction has committed.`);
}

function change(entry, trigger, may, answered) {
  const { run } = entry;
  const title = words(entry.operation) + (entry.origin === "live" ? "" : ` (${entry.origin})`);
  const lastError = entry.failedAttempts.at(-1)?.error;
  return h("article.card", { "data-id": entry.id },
    h("header.row.spread",
      h("div.row", h("h2", title), badge(run?.status ?? "pending")),
      h("code.soft", { title: "Idempotency key" }, entry.id)),
    h("ol.padded.timeline",
      event("plain", "Captured", entry.capturedAt, images(entry)),
      course(entry),
      run
        ? event(tone(run.status), ENDINGS[run.status], run.endedAt, [
          written(run.written),
          run.summary && run.summary !== lastError && h("code", run.summary),
          h("small", `${plural(run.attempts, "attempt")}, ${between(run.capturedAt, run.endedAt)} after capture`)])
        : event("warn", "Waiting", null, [h("p", sentence(entry.waitingFor ?? "its turn")), entry.dueAt && h("small", awaitsCallback(entry.steps) ? "Times out" : "Next try", ago(entry.dueAt))])),
    run?.status === "dead" && may.change && !answered && h("footer", deadLetterButtons(trigger, { id: entry.id }, 1, run.summary)));
}

/** Steps and failed attempts, in the order that they happened. */
function course({ steps, failedAttempts }) {
  const failure = (attempt) =>
    event("bad", `Attempt ${attempt.number} failed`, attempt.failedAt, [h("code", attempt.error), stackTrace(attempt)]);
  return [...steps.map((step) => [step.storedAt, stepEvent(step)]), ...failedAttempts.map((attempt) => [attempt.failedAt, failure(attempt)])]
    .toSorted(([a], [b]) => Date.parse(a) - Date.parse(b))
    .map(([, element]) => element);
}

function written(values) {
  const columns = Object.entries(values);
  return columns.length > 0 && h("dl.facts.close.written",
    columns.map(([column, text]) => [h("dt", `Wrote ${column}`), h("dd", value(text))]));
}

function images({ before, after }) {
  if (!before && !after) return h("small", "The journal no longer has its values.");
  const cell = (column) => before && after && before[column] !== after[column]
    ? [h("del", value(before[column])), " → ", h("mark", value(after[column]))]
    : value((after ?? before)[column]);
  return h("dl.facts.close", Object.keys(after ?? before).map((column) => [h("dt", column), h("dd", cell(column))]));
}
