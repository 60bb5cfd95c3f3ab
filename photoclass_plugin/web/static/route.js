// The view and its settings live in the address, as in #browse?q=dog&only=taken:2024&photo=7.

import { newKey } from "./api.js";

export function here() {
  const [view, query] = location.hash.slice(1).split("?");
  const settings = new URLSearchParams(query);
  return { q: "", ...Object.fromEntries(settings), only: settings.getAll("only"), view };
}

export function link({ view, ...settings }) {
  const pairs = Object.entries(settings).flatMap(([name, values]) =>
    [values].flat().filter(Boolean).map((value) => [name, value]));
  const query = new URLSearchParams(pairs);
  query.sort();
  return `#${view}${pairs.length ? "?" : ""}${query}`;
}

const scrolls = new Map(); // By entry of the browser's history.
let entry = null;
let listener = () => {};

/** The listener gets the place, how far it was scrolled when last seen, and `again` of `go`. */
export function onRoute(given) {
  listener = given;
  arrive();
}

function arrive(again = false) {
  scrolls.set(entry, scrollY);
  if (!history.state?.entry) history.replaceState({ ...history.state, entry: newKey() }, "");
  entry = history.state.entry;
  listener(here(), again ? 0 : (scrolls.get(entry) ?? 0), again);
}

/** Goes there, or loads the view again if that is where we are. */
export function go(place) {
  const again = link(place) === link(here());
  if (!again) history.pushState(null, "", link(place));
  arrive(again);
}

/** Changes the address without a step for Back. */
export function replace(place) {
  history.replaceState(history.state, "", link(place));
  arrive();
}

export function openPhoto(id) {
  history.pushState({ overView: true }, "", link({ ...here(), photo: id }));
  arrive();
}

export function closePhoto() {
  if (history.state.overView) history.back();
  else replace({ ...here(), photo: null });
}

export const quoted = (term) => (/\s/.test(term) ? `"${term}"` : term);
export const term = (facet, name) => quoted(`${facet}:${name}`);

history.scrollRestoration = "manual";
addEventListener("popstate", () => arrive());
