// Replays, backfills and dry runs: starting them, and watching them go.
import { get, post } from "./api.js";
import { confirm } from "./dialog.js";
import { h } from "./dom.js";
import { ago, number, plural, words } from "./format.js";
import { STATUSES } from "./trigger.js";
import { address, badge, card, empty, notice, pager, rowLink, table, tone, triggerLink, value } from "./widgets.js";

const PAGE_SIZE = 25;

const nameOf = (job) => `${words(job.kind)} ${job.id}${job.dryRun ? " (dry run)" : ""}`;

export async function jobs({ cursor }, { may }) {
  const all = (await get("jobs")).filter((job) => !cursor || job.id < cursor);
  const shown = all.slice(0, PAGE_SIZE);
  return [
    h("h1", "Jobs"),
    h("section.card",
      shown.length ? jobTable(shown, may) :
        empty("No jobs yet", "Open a repeatable trigger to replay its past changes, or to backfill the rows that were there before it."),
      pager("jobs", { cursor }, all.length > PAGE_SIZE && shown.at(-1).id)),
  ];
}

export async function job({ job: id, cursor }, { may }) {
  const job = await get("job", { job: id });
  return [
    h("h1", nameOf(job)),
    job.prunedUntil && notice("warn", "Part of the range is missing.", "Retention had removed changes up to ", ago(job.prunedUntil), "."),
    h("section.card", jobTable([job], may)),
    job.dryRun && differences(job, await get("job/differences", { job: id, cursor }), cursor),
  ];
}

export const jobTable = (items, may) => table(items, (job) => job.id, [
  ["Job", (job) => [h("a", { href: address("job", { job: job.id }) }, nameOf(job)), h("small", job.description)]],
  ["Trigger", (job) => triggerLink(job.trigger)],
  ["State", (job) => badge(job.state)],
  ["Progress", progress, "wide"],
  ["Started", (job) => ago(job.createdAt), "number"],
  may.change && ["", (job) => !job.over && h("div.actions", h("button.bad", { onclick: () => cancel(job) }, "Cancel"))],
]);

function progress(job) {
  const max = Math.max(1, job.total);
  const endings = Object.entries(job.endings).filter(([, count]) => count).map(([status, count]) => `${number(count)} ${status}`);
  return [
    h(`progress.${job.over ? tone(job.state) : "busy"}`, { max, value: job.state === "done" ? max : job.finished, "aria-label": nameOf(job) }),
    h("small", [`${number(job.finished)} of ${number(job.total)}`, ...endings, job.note].filter(Boolean).join(" · ")),
  ];
}

const differences = (job, page, cursor) => card("What would change", null,
  page.items.length === 0 ? empty("Nothing so far", "Rows appear here as the handler answers. Nothing is written.") :
    table(page.items, (each) => each.key, [
      ["Row", (each) => rowLink(job.trigger, each.key)],
      ["Verdict", (each) => badge(each.verdict)],
      ["Columns", (each) => each.columns.map(({ column, current, proposed }) =>
        h("p", h("span.soft", `${column} `), h("del", value(current)), " → ", h("mark", value(proposed)))), "wide"],
      ["Summary", (each) => each.summary && h("code", each.summary)],
    ]),
  pager("job", { job: job.id, cursor }, page.next));

const cancel = (job) => confirm({
  title: `Cancel ${nameOf(job).toLowerCase()}?`, verb: "Cancel the job", danger: true,
  text: "Its pending changes are discarded. What it has written stays.",
  act: () => post("job/cancel", { job: job.id }).then(() => "Cancelled"),
});

/** Asks what to cover, says how many real calls that makes, and only then starts. */
export function askForJob(trigger, kind, may) {
  const field = (label, name, attributes) => h("label", label, h("input", { name, ...attributes }));
  const time = { type: "datetime-local", step: 1 };
  confirm({
    title: `${words(kind)} ${trigger}`, verb: "Count the calls",
    text: kind === "replay"
      ? "Sends past changes through the handler again. A field left empty matches everything."
      : "Runs the trigger over the rows that are in the table now.",
    fields: [
      kind === "replay" ? [
        field("Captured from", "from", time),
        field("Captured before", "to", time),
        field("Row key", "key"),
        h("label", "Status", h("select", { name: "status" }, h("option", { value: "" }, "Any but discarded and expired"),
          STATUSES.map((status) => h("option", { value: status }, words(status))))),
      ] : may.sql && field("Only rows where", "where", { placeholder: "lat IS NULL" }),
      h("label.row", h("input", { type: "checkbox", name: "dryRun", value: "true" }), "Dry run: call the handler, and write nothing"),
    ],
    async act(values) {
      const request = { ...values, trigger, kind, from: values.from && new Date(values.from), to: values.to && new Date(values.to) };
      const { changes, calls, prunedUntil } = await post("job/estimate", request);
      if (!document.querySelector("dialog").open) return;
      confirm({
        title: `Make ${plural(calls, "real call")}?`, verb: `Start the ${request.dryRun ? "dry run" : kind}`,
        text: `The ${kind} of ${trigger} covers ${plural(changes, "change")}. It gives way to live changes, and can be cancelled.`,
        fields: prunedUntil && notice("warn", "Part of the range is missing.", "Retention has removed changes up to ", ago(prunedUntil), "."),
        async act() {
          location.hash = address("job", { job: (await post("job/start", request)).id });
          return "Started";
        },
      });
    },
  });
}
