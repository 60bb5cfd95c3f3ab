// Text boxes that complete words.

import { el, fill, number, sum } from "./dom.js";
import { status } from "./library.js";
import { term } from "./route.js";
import { meaningOf, subjectTerm, subjects } from "./words.js";

const OFFERED = 8;
const FIELDS = [
  ["taken:", "a year, month or day"],
  ["path:", "a folder"],
  ["name:", "a file's name"],
  ["tag:", "a keyword of your own"],
  ["suggested:", "may show a subject"],
  ["type:video", "videos"],
  ["state:review", "waits for an answer"],
  ["state:confirmed", "answered by you"],
  ["state:error", "could not be read"],
];

const subjectOptions = (textOf) =>
  subjects().map(({ word, synonyms, count }) => ({ text: textOf(word), names: [word, ...synonyms], count }));

/** The options with a name that starts so: an exact one first, and then by their photos. */
function matching(typed, options) {
  const start = typed.toLowerCase().replace(/[ _]/g, "-");
  const fits = (name) => `-${name.toLowerCase().replace(/[ _]/g, "-")}`.includes(`-${start}`);
  const weight = ({ names, count = 0 }) => (names[0].toLowerCase() === start ? Infinity : count);
  return options
    .map((option) => ({ ...option, name: option.names.find(fits) }))
    .filter(({ name, text }) => name && !(text.endsWith(":") && text === start))
    .sort((one, other) => weight(other) - weight(one) || 0)
    .slice(0, OFFERED)
    .map((option) => ({ hint: option.name !== option.names[0] && option.name, ...option }));
}

/** Completes the last word of a search. Choosing a whole term runs the search. */
export function completeSearch(input) {
  const split = () => input.value.match(/^(.*?(?:^|[\s,])\^?(?:not:)?(subject:|suggested:)?)([^\s,]*)$/i);
  const offer = () => {
    const [, before, field, typed] = split();
    const isQuoted = before.split('"').length % 2 === 0;
    if (isQuoted || !(field || typed)) return [];
    if (field) return matching(typed, subjectOptions((word) => word));
    const classes = status.facets.flatMap((facet) => facet.classes.map((name) => ({
      text: term(facet.name, name),
      names: [typed.includes(":") ? `${facet.name}:${name}` : name],
      count: sum([facet.counts[name].accepted, facet.counts[name].confirmed]),
    })));
    const facets = status.facets.map(({ name }) => [`${name}:`, meaningOf(name)]);
    const fields = [...facets, ...FIELDS].map(([text, hint]) => ({ text, names: [text], hint }));
    return matching(typed, [...subjectOptions(subjectTerm), ...classes, ...fields]);
  };
  attach(input, offer, (text) => {
    const isWhole = !text.endsWith(":");
    input.value = `${split()[1]}${text}${isWhole ? " " : ""}`;
    if (isWhole) input.form.requestSubmit();
    else input.dispatchEvent(new Event("input"));
  });
}

/** For a box that takes one subject. */
export function completeSubject(input, onChosen = () => {}) {
  attach(input, () => (input.value.trim() ? matching(input.value.trim(), subjectOptions((word) => word)) : []), (word) => {
    input.value = word;
    onChosen();
  });
}

/** The subject that was typed, by its name or a synonym, or else null. */
export function typedSubject(input) {
  const fold = (name) => name.toLowerCase().replace(/[-_ ]/g, "");
  const typed = [/$/, /s$/, /es$/].map((plural) => fold(input.value).replace(plural, ""));
  const named = (form) => subjects().find(({ word }) => fold(word) === form) ??
    subjects().find(({ synonyms }) => synonyms.some((name) => fold(name) === form));
  const word = typed.map(named).find(Boolean)?.word ?? null; // As typed first: James is no jam.
  input.setCustomValidity(word ? "" : "Choose one of the subjects that are offered.");
  input.reportValidity();
  return word;
}

let lists = 0;

function attach(input, offer, choose) {
  const list = el("ul", { id: `offers-${++lists}`, class: "offers", role: "listbox", "aria-label": "Completions" });
  let options = [];
  let active = -1;
  const render = (now, at = -1) => {
    [options, active] = [now, at];
    fill(list, options.map(({ text, hint, count }, index) =>
      el("li", { id: `${list.id}-${index}`, role: "option", "aria-selected": index === at, onclick: () => pick(index) },
        text, hint && el("span", { class: "quiet" }, hint),
        count !== undefined && el("span", { class: "count push" }, number(count)))));
    list.hidden = !options.length;
    input.setAttribute("aria-expanded", !list.hidden);
    if (at < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[at].id);
  };
  const pick = (index) => {
    const { text } = options[index];
    render([]);
    choose(text);
  };
  input.setAttribute("role", "combobox");
  input.setAttribute("aria-autocomplete", "list");
  input.setAttribute("aria-controls", list.id);
  input.after(list);
  render([]);
  list.onmousedown = (event) => event.preventDefault(); // The box keeps the focus.
  input.addEventListener("blur", () => render([]));
  input.addEventListener("input", () => {
    input.setCustomValidity("");
    render(status ? offer() : []);
  });
  input.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: options.length }[event.key];
    if (step) render(options, ((active + 1 + step) % (options.length + 1)) - 1);
    else if (event.key === "Enter" && active >= 0) pick(active);
    else if (event.key === "Escape") render([]);
    else return event.key === "Enter" && render([]);
    event.preventDefault();
  });
}
