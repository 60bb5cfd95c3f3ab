// The start view: the library by subject.

import { coverCard, loadCovers, subjectCard, suggestionLinks } from "./covers.js";
import { $, NONE, counted, el, fill } from "./dom.js";
import { showEmptyLibrary } from "./emptiness.js";
import { onStatus, status } from "./library.js";
import { showFault, showNotes } from "./notices.js";
import { term } from "./route.js";
import { isClutter, meaningOf, subjects } from "./words.js";

let shownPhotos = 0;

export async function show() {
  $("#home-empty").hidden = true;
  $("#shelves").hidden = $("#welcome").hidden = showEmptyLibrary($("#home-empty"));
  shownPhotos = status.photos;
  try {
    render(await loadCovers());
    showNotes("home", []);
  } catch (error) {
    showFault("home", error);
  }
}

/** During a scan the covers follow whenever the library has doubled, and at its end. */
export const isBare = () => !status.scanning || status.photos >= 2 * shownPhotos;

function render(covers) {
  const words = subjects().filter(({ word }) => !isClutter(word));
  const shelf = (title, about, cards) => el("section", { "aria-label": title },
    el("div", { class: "row heading" }, el("h2", {}, title), about), el("ul", { class: "covers" }, cards));
  const isUsed = ({ counts }) => Object.entries(counts).some(([name, n]) => name !== NONE && n.accepted + n.confirmed);
  fill($("#shelves"),
    words.some(({ count, suggested }) => count + suggested) &&
      shelf("Subjects", suggestionLinks(words), words.map((each) => subjectCard(covers, each))),
    status.facets.filter(isUsed).map(({ name: facet, classes, counts }) =>
      shelf(facet, meaningOf(facet) && el("span", { class: "quiet" }, meaningOf(facet)),
        classes.map((name) => coverCard(covers.get(`${facet}:${name}`), name,
          counts[name].accepted + counts[name].confirmed, term(facet, name))))));
}

onStatus(() => {
  $("#all-photos span").textContent = `All ${counted(status.photos, "photo")}`;
});
