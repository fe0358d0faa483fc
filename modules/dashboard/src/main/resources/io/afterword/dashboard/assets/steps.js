// What a change has stored on its way: lookups, steps, waits and callbacks.
import { h } from "./dom.js";
import { ago } from "./format.js";

const KINDS = {
  lookup: ["plain", (name) => `Looked up ${name}`],
  step: ["good", (name) => `Step ${name} finished`],
  wait: ["plain", (name) => `Began to await ${callback(name)}`],
  callback: ["good", (name) => `Got ${callback(name)}`],
  timeout: ["bad", (name) => `Timed out awaiting ${callback(name)}`],
};

const callback = (name) => (name === "callback" ? "a callback" : `the callback ${name}`);

/** One event of a timeline. */
export const event = (kind, title, time, detail) => h(`li.${kind}`, h("p", h("strong", title), time && ago(time)), detail);

export function stepEvent({ kind, name, storedAt, content }) {
  const [tone, title] = KINDS[kind];
  return event(tone, title(name), storedAt,
    kind === "wait" ? h("small", "Time limit", ago(content)) : content !== "" && h("code", content));
}

/** A dead letter's entries, folded away. */
export const foldedSteps = (steps) =>
  steps.length > 0 && h("details", h("summary", "Steps and callbacks"), h("ol.timeline", steps.map(stepEvent)));

/** Whether the change's latest wait is still open. */
export function awaitsCallback(steps) {
  const wait = steps.findLast(({ kind }) => kind === "wait");
  return Boolean(wait) && !steps.some(({ kind, name }) => name === wait.name && ["callback", "timeout"].includes(kind));
}
