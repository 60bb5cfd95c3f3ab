// The subject words, and what the shipped facets and their classes mean.

import { $, el, fill } from "./dom.js";
import { status } from "./library.js";
import { quoted, term } from "./route.js";

export const SUBJECT = "subject:";

const shipped = JSON.parse(document.body.dataset.words);
const synonyms = new Map(shipped.synonyms);

export const isClutter = (word) => shipped.clutter.includes(word);

/** Every subject, with its photos and its suggestions. The commonest comes first. */
export function subjects() {
  const counts = new Map(Object.entries(status.subjects));
  return [...new Set([...synonyms.keys(), ...status.own_subjects.map(({ word }) => word), ...counts.keys()])]
    .map((word) => {
      const { accepted = 0, confirmed = 0, review = 0 } = counts.get(word) ?? {};
      return { word, synonyms: synonyms.get(word) ?? [], count: accepted + confirmed, suggested: review };
    })
    .sort((one, other) => other.count - one.count);
}

/** The bare word, unless a search would take that for a class. */
export function subjectTerm(word) {
  const isTaken = status.facets.some(({ classes }) => classes.some((name) => name.toLowerCase() === word));
  return isTaken || !synonyms.has(word) ? term("subject", word) : quoted(word);
}

const MEANINGS = new Map(Object.entries({
  kind: "What sort of image it is",
  "kind:photo": "Taken with a camera",
  "kind:graphic": "A drawing, chart or screen",
  "kind:text": "A page or document",
  scene: "Where a photo was taken",
  "scene:indoor": "Inside a room or building",
  "scene:outdoor": "In the open air",
  "scene:close-up": "Too near to tell where",
}));

/** Of a facet, or of its class. Undefined for the owner's own. */
export const meaningOf = (...names) => MEANINGS.get(names.join(":"));

fill($("#meanings"), [...MEANINGS].map(([name, meaning]) => [
  el("dt", {}, name.includes(":") ? name.split(":")[1] : el("strong", {}, name)),
  el("dd", {}, meaning),
]));
