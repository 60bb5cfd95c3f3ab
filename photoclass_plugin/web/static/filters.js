// The filters of Browse. They stand beside the search, so each narrows all of its alternatives.

import { $, NONE, button, classText, el, fill, icon, number } from "./dom.js";
import { status } from "./library.js";
import { here, link } from "./route.js";
import { SUBJECT, meaningOf, subjects } from "./words.js";

const FIRST = 6;
const STATES = { "state:review": "to review", "state:confirmed": "confirmed", "state:blank": "blank", "state:error": "unreadable" };

const unfolded = new Set();
const changed = (settings) => link({ ...here(), photo: null, ...settings });

/** `counts` are those of the search on screen. In a ranking they say nothing. */
export function renderFilters(counts, withCounts) {
  const tagged = new Map(counts.labels.map(([key, name, count]) =>
    [key.startsWith(SUBJECT) ? key : `${key}:${name}`, count]));
  const entry = (text, href, count, attributes) =>
    el("a", { href, class: count === 0 && "unused", ...attributes },
      el("span", {}, text), withCounts && count !== undefined && el("span", { class: "count" }, number(count)));
  const filter = (text, term, count, title) => {
    const { only } = here();
    const active = only.includes(term);
    const href = changed({ only: active ? only.filter((other) => other !== term) : [...only, term] });
    return entry(text, href, count, { title, "aria-current": active });
  };
  const group = (title, entries) => {
    const isFolded = entries.length > FIRST + 1 && !unfolded.has(title);
    const unfold = () => {
      unfolded.add(title);
      renderFilters(counts, withCounts);
    };
    return entries.length > 0 && el("div", { role: "group", "aria-label": title },
      el("h2", { class: "eyebrow", title: meaningOf(title) }, title),
      isFolded ? entries.slice(0, FIRST) : entries,
      isFolded && button(`${number(entries.length - FIRST)} more`, unfold, { class: "plain" }));
  };
  const words = [...tagged].filter(([term]) => term.startsWith(SUBJECT)).sort(([, a], [, b]) => b - a);
  const isUsed = { "state:blank": status.blank, "state:error": status.errors };
  fill($("#filters"),
    group("year", counts.years.map(([year, count]) => filter(year || "undated", `taken:${year || NONE}`, count))),
    group("folder", counts.folders.map(({ id, name, path, count }) =>
      entry(name, changed({ folder: id }), count, { title: path }))),
    group("subject", words.map(([term, count]) => filter(term.slice(SUBJECT.length), term, count))),
    status.facets.map(({ name: facet, classes, own }) => group(facet,
      [...classes, ...(own ? [NONE] : [])].map((name) =>
        filter(classText(name), `${facet}:${name}`, tagged.get(`${facet}:${name}`) ?? 0, meaningOf(facet, name))))),
    group("state", Object.entries(STATES).filter(([term]) => isUsed[term] !== 0)
      .map(([term, text]) => filter(text, term))));
}

/** What narrows the photos besides the search box, each with a way to lift it. */
export function renderActiveFilters(folder) {
  const { q, only, like, folder: folderId } = here();
  const chip = (text, settings) =>
    el("a", { class: "button chip active", href: changed(settings), "aria-label": `Remove the filter ${text}` },
      el("span", {}, text), icon("close"));
  const textOf = (term) => STATES[term] ?? term.replace("taken:none", "undated").replace(/^(taken|subject):/, "").replace(":", ": ");
  const subject = subjects().find(({ word, suggested }) => suggested && [word, SUBJECT + word].includes(q.toLowerCase()));
  fill($("#active-filters"),
    like && chip("similar", { like: null }),
    folderId && chip(folder?.name ?? "folder", { folder: null }),
    only.map((term) => chip(textOf(term), { only: only.filter((other) => other !== term) })),
    subject && el("a", { class: "button chip unsure", href: link({ view: "suggestions", word: subject.word }) },
      `Check ${number(subject.suggested)} more that may match`));
}

// On a narrow screen the open list of filters would push the photos out of sight.
$("#filters").onclick = ({ target }) => target.closest("a") && $("#view-browse .toggle").setAttribute("aria-expanded", false);
