// The parts that pages share.
import { query } from "./api.js";
import { h } from "./dom.js";
import { number, words } from "./format.js";

const TONES = {
  good: ["running", "done", "alive"],
  warn: ["paused", "breaker_open", "retrying", "expired", "capture_off", "stopped"],
  bad: ["dead", "drifted", "stalled", "no_engine", "failed", "lost"],
  busy: ["queued", "pending"],
};

export const tone = (state) => Object.keys(TONES).find((name) => TONES[name].includes(state)) ?? "plain";

export const badge = (state) => h(`span.badge.${tone(state)}`, words(state));

export const address = (page, parameters) => `#/${page}${query(parameters)}`;

export const triggerLink = (trigger) => h("a", { href: address("trigger", { trigger }) }, trigger);

export const rowLink = (trigger, key) => h("a", { href: address("row", { trigger, key }) }, h("code", key));

export const card = (title, aside, ...content) =>
  h("section.card", h("header.row.spread", h("h2", title), aside), content);

export const empty = (title, help) => h("div.empty", h("h3", title), h("p", help));

export const notice = (kind, title, ...text) => h(`p.notice.${kind}`, h("strong", title), " ", text);

/** A count that is faint at zero and otherwise has the tone. */
export const count = (value, kind) =>
  h(value === 0 ? "span.soft" : kind ? `strong.toned.${kind}` : "span", number(value));

/** A column is [heading, item => content, class]. A row keeps its element while its id lasts. */
export function table(items, id, columns) {
  const shown = columns.filter(Boolean);
  const cells = (item) =>
    shown.map(([heading, content, kind]) => h("td", { class: kind, "data-label": heading }, content(item)));
  return h("div.scroll", h("table",
    h("thead", h("tr", shown.map(([heading, , kind]) => h("th", { scope: "col", class: kind }, heading)))),
    h("tbody", items.map((item) => h("tr", { "data-id": id(item) }, cells(item))))));
}

/** Links to a list's first page and to its next. */
export function pager(page, parameters, next) {
  const link = (cursor, text) => h("a", { href: address(page, { ...parameters, cursor }) }, text);
  return Boolean(parameters.cursor || next) &&
    h("footer.row.spread", parameters.cursor ? link(null, "← First page") : h("span"), next && link(next, "Next page →"));
}

export const tabs = (label, links) =>
  h("nav.tabs", { "aria-label": label },
    links.map(([text, href, current]) => h("a", { href, "aria-current": current && "page" }, text)));

/** A column's value, with NULL and the empty text told apart. */
export const value = (text) => (text ? h("code", text) : h("em.soft", text === "" ? "empty" : "NULL"));

/** A failed attempt's stack trace, folded away. */
export const stackTrace = (attempt) =>
  Boolean(attempt?.stackTrace) && h("details", h("summary", "Stack trace"), h("pre", { tabindex: 0 }, attempt.stackTrace));
