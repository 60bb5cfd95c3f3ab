// Guiding the owner through Browse to enough examples of each class.

import { $, el, fill, icon } from "./dom.js";
import { facetNamed, onStatus, status } from "./library.js";
import { here, link } from "./route.js";

export const ENOUGH = 10;

/** A subject of the owner's is taught as a facet with one class is. */
export const asFacet = ({ word, examples, taught }) =>
  ({ name: "subject", classes: [word], examples: [examples], taught });

export const examplesOf = (facet, name) => facet.examples[facet.classes.indexOf(name)];
export const hasEnough = (facet) => facet.classes.every((name) => examplesOf(facet, name) >= ENOUGH);
export const teachLink = (facet, name) => link({ view: "browse", teach: `${facet.name}:${name}` });
export const learnButton = (facet) =>
  el("button", { type: "button", class: hasEnough(facet) && "primary", "data-learn": true },
    icon("learn"), "Learn now");

export function renderTeaching() {
  const [facetName, name] = (here().teach ?? "").split(":");
  const own = status.own_subjects.find(({ word }) => facetName === "subject" && word === name);
  const facet = own ? asFacet(own) : facetNamed(facetName);
  const banner = $("#teaching");
  banner.hidden = !facet?.classes.includes(name);
  if (banner.hidden) return;
  fill(banner,
    el("div", {},
      el("h2", {}, `Pick examples of ${facet.name}: ${name}`),
      el("p", { class: "quiet" }, advice(facet, name))),
    el("div", { class: "chips" },
      facet.classes.map((each) =>
        el("a", { class: "button chip", href: teachLink(facet, each), "aria-current": each === name },
          each, el("span", { class: "count" }, `${examplesOf(facet, each)} of ${ENOUGH}`))),
      learnButton(facet),
      el("a", { class: "button plain", href: "#facets" }, "Done")));
}

function advice(facet, name) {
  if (hasEnough(facet)) {
    return facet.taught ? "It is in use. After more examples, learn again." : "That is enough. Now let photoclass learn.";
  }
  if (examplesOf(facet, name) >= ENOUGH) return "That is enough of this class. Go on to the next.";
  return ["Find one, and press its ", icon("similar"), " for similar photos. Tick about ten varied ones, then label them."];
}

onStatus(renderTeaching);
