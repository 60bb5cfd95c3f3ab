// Cards that lead into the library, each with a photo and a count.

import { latestOnly } from "./api.js";
import { el, number } from "./dom.js";
import { thumbnail } from "./pictures.js";
import { link } from "./route.js";
import { SUBJECT, subjectTerm } from "./words.js";

const SUGGESTED_SHOWN = 6;

const askLatest = latestOnly();

/** Resolves to the covers by FACET:CLASS and subject:WORD. */
export async function loadCovers() {
  const { covers } = await askLatest("covers");
  return new Map(covers.map(([key, name, photo]) => [key.startsWith(SUBJECT) ? key : `${key}:${name}`, photo]));
}

export const coverCard = (photo, name, count, q) =>
  photo && count > 0 && el("li", {}, el("a", { class: "cover", href: link({ view: "browse", q }) },
    el("span", { class: "picture", "aria-hidden": true }, thumbnail(photo)),
    el("strong", {}, name), " ", el("span", { class: "count" }, number(count))));

export const subjectCard = (covers, { word, count }) =>
  coverCard(covers.get(SUBJECT + word), word, count, subjectTerm(word));

export function suggestionLinks(words) {
  const most = words.filter((each) => each.suggested).sort((one, other) => other.suggested - one.suggested);
  return most.length > 0 && el("nav", { class: "row push", "aria-label": "Suggestions" },
    el("span", { class: "quiet" }, "Suggestions to check:"),
    most.slice(0, SUGGESTED_SHOWN).map(({ word, suggested }) =>
      el("a", { class: "button chip", href: link({ view: "suggestions", word }) },
        word, " ", el("span", { class: "count" }, number(suggested)))));
}
