"use strict";
// Everything from the log reaches the page through `element`, and so only as text.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const SEVERITIES = ["high", "medium", "low"];
const ROWS_AT_ONCE = 50;

/** Shows the characters that could hide or reorder text as escapes. */
function inert(text) {
  return String(text).replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff]/g, (found) => {
    const code = found.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u{${code}}` : `\\x${code.padStart(2, "0")}`;
  });
}

/** `kind` is a tag and its classes, as in `p.quiet`. */
function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  for (const child of children.flat()) made.append(child instanceof Node ? child : inert(child));
  return made;
}

function button(kind, label, onclick) {
  return Object.assign(element(kind, label), { type: "button", onclick });
}

/** A row that builds what is under it when it is first opened. */
function disclosure(summary, build) {
  const made = element("details", element("summary", summary));
  made.addEventListener("toggle", () => made.append(build()), { once: true });
  return made;
}

/** The first of many rows, and a button for the next ones. */
function paged(items, show) {
  const list = element("div", items.slice(0, ROWS_AT_ONCE).map(show));
  const rest = items.slice(ROWS_AT_ONCE);
  if (rest.length) {
    list.append(button("button.more", `${number(rest.length)} more`, (event) => event.target.replaceWith(paged(rest, show))));
  }
  return list;
}

const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const time = (second) => new Date(second * 1000).toISOString().slice(0, 19).replace("T", " ");
const severityOf = (rule) => SEVERITIES[rule.severity - 1] ?? "low";

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(bytes || 1) / 3));
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function duration(seconds) {
  const [length, unit] = [[86400, "day"], [3600, "hour"], [60, "minute"], [1, "second"]].find(([length]) => seconds >= length);
  return counted(seconds / length, unit);
}

