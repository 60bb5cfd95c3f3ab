// Building elements. Text only ever enters the page as text, never as markup.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

export const el = (tag, ...rest) => build(document.createElement(tag), ...rest);
export const svg = (tag, ...rest) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

function build(node, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") for (const pair of Object.entries(value)) node.style.setProperty(...pair);
    else if (name.startsWith("aria-")) node.setAttribute(name, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...nodes(children));
  return node;
}

const nodes = (children) => children.flat(Infinity).filter((child) => child);

const FOCUSABLE = "a[href], button, input, select, summary";

/** Replaces the children. If one had the focus, the one that takes its place gets it. */
export function fill(parent, ...children) {
  const focused = $$(FOCUSABLE, parent).indexOf(document.activeElement);
  parent.replaceChildren(...nodes(children));
  if (focused < 0) return;
  const heirs = $$(FOCUSABLE, parent);
  (heirs[focused] ?? heirs.at(-1) ?? parent.closest(".view"))?.focus({ preventScroll: true });
}

export const icon = (name) =>
  svg("svg", { class: "icon", "aria-hidden": true }, svg("use", { href: `#icon-${name}` }));
export const button = (text, onclick, attributes = {}) =>
  el("button", { type: "button", onclick, ...attributes }, text);

/** Unlike `disabled`, this lets a button keep the focus. Its handler must check for itself. */
export const dim = (control, dimmed) => control.setAttribute("aria-disabled", dimmed);
export const isDim = (control) => control.getAttribute("aria-disabled") === "true";

export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun, plural = `${noun}s`) =>
  `${number(count)} ${count === 1 ? noun : plural}`;
export const percent = (share, digits = 0) => `${+(100 * share).toFixed(digits)}%`;
export function bytes(count) {
  const power = Math.min(4, Math.max(1, Math.floor(Math.log10(count || 1) / 3)));
  return `${+(count / 1000 ** power).toPrecision(2) || 0} ${" kMGT"[power]}B`;
}
export const sum = (values) => values.reduce((total, value) => total + value, 0);

export const NONE = "none";
export const classText = (name) => (name === NONE ? "none of these" : name);
