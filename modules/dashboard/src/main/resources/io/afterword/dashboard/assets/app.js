// Chooses the page from the address, and keeps it fresh while the tab is visible.
import { get, hasToken, setToken } from "./api.js";
import { deadLetters } from "./dead-letters.js";
import { h, patch } from "./dom.js";
import { number, setNow } from "./format.js";
import { job, jobs } from "./jobs.js";
import { overview } from "./overview.js";
import { row } from "./row.js";
import { trigger } from "./trigger.js";
import { address, empty } from "./widgets.js";

const REFRESH_MILLIS = 2000;
const PAGES = new Map([
  ["", [overview, "#/"]],
  ["trigger", [trigger, "#/"]],
  ["row", [row, "#/"]],
  ["dead", [deadLetters, "#/dead"]],
  ["jobs", [jobs, "#/jobs"]],
  ["job", [job, "#/jobs"]],
]);

const $ = (selector) => document.querySelector(selector);
const main = $("main");
const search = $("#search");
let latestRefresh = 0;
let timer;
let shownAddress;

async function refresh() {
  clearTimeout(timer);
  const mine = ++latestRefresh;
  const { pathname, searchParams } = new URL(location.hash.slice(1), "http://page");
  const [page, section] = PAGES.get(pathname.slice(1)) ?? PAGES.get("");
  const parameters = Object.fromEntries(searchParams);
  try {
    const status = await get("status");
    setNow(status.now);
    showFrame(status, section);
    const content = await page(parameters, status);
    if (mine !== latestRefresh) return;
    show(content, parameters);
  } catch (error) {
    if (mine !== latestRefresh) return;
    if (error.status === 401) return signIn();
    if (error.status >= 400 && error.status < 500) {
      show(h("div.card", empty("There is nothing to show here", error.message)), parameters);
    } else {
      if (shownAddress !== location.hash) main.replaceChildren();
      showTrouble([`${error.message} What you see may be out of date. Trying again…`]);
    }
  }
  if (!document.hidden) timer = setTimeout(refresh, REFRESH_MILLIS);
}

function show(content, parameters) {
  if (shownAddress === location.hash) return patch(main, content);
  const heading = document.title;
  patch(main, content);
  document.title = `${$("h1")?.textContent ?? "Not found"} · Afterword`;
  if (parameters.trigger) search.elements.trigger.value = parameters.trigger;
  search.elements.trigger.selectedIndex = Math.max(0, search.elements.trigger.selectedIndex);
  if (shownAddress !== undefined && heading !== document.title) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  shownAddress = location.hash;
}

function showFrame({ triggers, may, health }, section) {
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = link.hash === section ? "page" : null;
  }
  const dead = triggers.reduce((sum, each) => sum + each.dead, 0);
  $("#dead-count").textContent = number(dead);
  $("#dead-count").hidden = dead === 0;
  $("#read-only").hidden = may.change;
  search.hidden = triggers.length === 0;
  patch(search.elements.trigger, triggers.map(({ name }) => h("option", name)));
  showTrouble(health.problems);
}

function showTrouble(problems) {
  $("#trouble").hidden = problems.length === 0;
  patch($("#trouble"), h("strong", "Needs attention: "), problems.join("; "));
}

function signIn() {
  shownAddress = undefined;
  const input = h("input", { type: "password", name: "token", required: true, autocomplete: "current-password", pattern: " *[!-~]+ *" });
  function onsubmit(event) {
    event.preventDefault();
    setToken(input.value.trim());
    refresh();
  }
  main.replaceChildren(h("form.card.padded.stack.sign-in", { onsubmit },
    h("h1", "Sign in"),
    h("p.soft", "This dashboard needs the token from its configuration."),
    h("label", "Token", input),
    hasToken() && h("p.notice.bad", { role: "alert" }, "That token was not accepted."),
    h("button.primary", "Sign in")));
  input.focus();
}

function setTheme(theme) {
  if (theme) localStorage["afterword.theme"] = document.documentElement.dataset.theme = theme;
}

search.onsubmit = (event) => {
  event.preventDefault();
  location.hash = address("row", Object.fromEntries(new FormData(search)));
};
$("#theme").onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  setTheme((document.documentElement.dataset.theme ?? system) === "dark" ? "light" : "dark");
};
addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.closest("input, dialog")) {
    event.preventDefault();
    search.elements.key.focus();
    search.elements.key.select();
  }
});
addEventListener("hashchange", refresh);
addEventListener("changed", refresh);
document.addEventListener("visibilitychange", () => document.hidden || $(".sign-in") || refresh());
setTheme(localStorage["afterword.theme"]);
refresh();
