// Numbers, times and names as people read them.
import { h } from "./dom.js";

const UNITS = [[86_400_000, "d"], [3_600_000, "h"], [60_000, "min"], [1000, "s"], [1, "ms"]];

export const number = (value) =>
  value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 });

export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** "breaker_open" becomes "Breaker open". */
export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export const sentence = (text) => text[0].toUpperCase() + text.slice(1);

export function duration(millis) {
  const [size, unit] = UNITS.find(([size]) => millis >= size) ?? UNITS.at(-1);
  return `${number(Math.max(0, millis) / size)} ${unit}`;
}

export const between = (from, to) => duration(new Date(to) - new Date(from));

export const clock = (time) => new Date(time).toLocaleTimeString([], { hour12: false });

let skew = 0;

/** Ages are reckoned by the server's clock, since the browser's may be wrong. */
export function setNow(time) {
  skew = new Date(time) - Date.now();
}

export function ago(time) {
  const age = Date.now() + skew - new Date(time);
  const text = Math.abs(age) < 1000 ? "just now" : age > 0 ? `${duration(age)} ago` : `in ${duration(-age)}`;
  return h("time", { datetime: time, title: new Date(time).toLocaleString() }, text);
}
