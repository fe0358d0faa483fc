// Dead letters, grouped by their last error.
import { get, post } from "./api.js";
import { confirm } from "./dialog.js";
import { h } from "./dom.js";
import { ago, number, plural, words } from "./format.js";
import { foldedSteps } from "./steps.js";
import { address, card, empty, pager, rowLink, stackTrace, table, tabs } from "./widgets.js";

const GROUPS = 10;

export async function deadLetters({ trigger: chosen, error, cursor }, { triggers, may }) {
  const heading = h("h1", "Dead letters");
  const trigger = chosen ?? triggers.find((each) => each.dead > 0)?.name;
  const none = (title) => h("div.card", empty(title, "A change that fails for good is kept here, until someone retries or discards it."));
  if (!trigger) return [heading, none("No dead letters")];
  const [groups, page] = await Promise.all([
    get("dead-letters/errors", { trigger, size: GROUPS }),
    get("dead-letters", { trigger, error, cursor }),
  ]);
  const total = Math.max(
    triggers.find((each) => each.name === trigger)?.dead ?? 0,
    groups.reduce((sum, group) => sum + group.count, 0));
  return [
    heading,
    tabs("Triggers", triggers.filter((each) => each.dead > 0 || each.name === trigger).map(({ name, dead }) =>
      [[name, h("span.badge", number(dead))], address("dead", { trigger: name }), name === trigger])),
    groups.length === 0 ? none(`No dead letters of ${trigger}`) : [
      card(groups.length < GROUPS ? "By error" : `The ${GROUPS} commonest errors`,
        may.change && deadLetterButtons(trigger, { all: true }, total, null, " all"),
        table(groups, (group) => group.error, [
          ["Error", (group) => h("a", { href: address("dead", { trigger, error: group.error }) }, h("code", group.error)), "wide"],
          ["Count", (group) => h("strong", number(group.count)), "number"],
          ["First", (group) => ago(group.first), "number"],
          ["Last", (group) => ago(group.last), "number"],
          may.change && ["", (group) => deadLetterButtons(trigger, { error: group.error }, group.count, group.error)],
        ])),
      card(error == null ? "Latest" : ["Latest with ", h("code", error)],
        error != null && h("a", { href: address("dead", { trigger }) }, "Show every error"),
        page.items.length ? letters(trigger, page.items, may) : empty("None left", "They have been retried or discarded."),
        pager("dead", { trigger, error, cursor }, page.next)),
    ],
  ];
}

const letters = (trigger, items, may) => table(items, (letter) => letter.id, [
  ["Row", (letter) => rowLink(trigger, letter.key)],
  ["Change", (letter) => words(letter.operation)],
  ["Last error", (letter) => [h("code", letter.error), foldedSteps(letter.steps), stackTrace(letter.failedAttempts.at(-1))], "wide"],
  ["Attempts", (letter) => letter.attempts, "number"],
  ["Failed", (letter) => ago(letter.failedAt), "number"],
  may.change && ["", (letter) => deadLetterButtons(trigger, { id: letter.id, key: letter.key }, 1, letter.error)],
]);

/** Retry and Discard for the dead letters that the choice covers. Its key is only shown. */
export function deadLetterButtons(trigger, choice, count, error, suffix = "") {
  const button = (verb, done, danger, text) => h(danger ? "button.bad" : "button", {
    onclick: () => confirm({
      title: `${verb} ${plural(count, "dead letter")} of ${trigger}?`, text, verb, danger,
      fields: [choice.error != null && h("code", choice.error), choice.key != null && h("p", "Row ", h("code", choice.key))],
      act: () => post(`dead-letters/${verb.toLowerCase().replace(" ", "-")}`, { trigger, ...choice, key: undefined })
        .then((answer) => `${done} ${plural(answer.count, "dead letter")}${
          verb === "Retry" && answer.count < count ? "; the errors of the rest say why they were kept" : ""}`),
    }),
  }, verb + suffix);
  return h("div.actions",
    button("Retry", "Retrying", false, "Each becomes pending again, with the same idempotency key and fresh attempts."),
    error?.includes("retryLate") && button("Retry late", "Retrying", false, "Each effect runs now, after the later changes of its row."),
    button("Discard", "Discarded", true, "Each is thrown away unhandled. This cannot be undone."));
}
