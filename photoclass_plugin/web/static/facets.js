// The owner's own facets: making one, and seeing how far it has been taught.

import { perform } from "./api.js";
import { $, $$, counted, el, fill, number, sum } from "./dom.js";
import { learn } from "./learning.js";
import { onStatus, refreshStatus, status } from "./library.js";
import { notify, showEmpty } from "./notices.js";
import { link, term } from "./route.js";
import { ENOUGH, examplesOf, hasEnough, learnButton, teachLink } from "./teaching.js";

const form = $("#new-facet");

export function show() {
  const own = status.facets.filter((facet) => facet.own);
  const empty = el("div", { class: "card empty" });
  fill($("#own-facets"), own.map(cardFor), !own.length && empty);
  if (!own.length && !$("#facets").hidden) {
    showEmpty(empty, "photo", "No facets of your own yet", "Name one and its classes to begin.");
  }
  $("[value=words]", form).disabled = !status.words;
  $("#words-off").hidden = status.words;
  $("#config-file").textContent = status.config_file;
}

function cardFor(facet) {
  const waiting = sum(Object.values(facet.counts).map((count) => count.review));
  const lastRound = status.rounds.find((round) => round.facet === facet.name);
  const nextStep = facet.taught
    ? `${counted(waiting, "photo waits", "photos wait")} in the queue. More examples make it better.`
    : facet.by_words
      ? (lastRound?.note ?? "It is applied by Learn now, or by the next scan.")
      : hasEnough(facet)
        ? "Each class has enough examples. Now let photoclass learn."
        : `Give about ${ENOUGH} examples of each class, then let photoclass learn.`;
  return el("article", { class: "card stack", "aria-label": facet.name },
    el("div", { class: "row" },
      el("h2", {}, facet.name),
      el("span", { class: facet.taught ? "tag confirmed" : "tag review" }, facet.taught ? "in use" : "not learnt yet"),
      facet.by_words && el("span", { class: "tag" }, "by words"),
      el("span", { class: "push" }), learnButton(facet)),
    el("p", { class: "quiet" }, nextStep),
    facet.classes.map((name) => classRow(facet, name)));
}

function classRow(facet, name) {
  const examples = examplesOf(facet, name);
  const tagged = facet.counts[name].accepted + examples;
  return el("div", { class: "class-row" },
    el("div", {},
      el("strong", {}, name), " ",
      el("span", { class: "quiet" }, facet.by_words || examples > ENOUGH
        ? counted(examples, "example") : `${examples} of ${ENOUGH} examples`),
      !facet.by_words && el("progress", { max: ENOUGH, value: examples, "aria-label": `Examples of ${name}` })),
    facet.taught && el("a", { href: link({ view: "browse", q: term(facet.name, name) }) }, `${number(tagged)} tagged`),
    el("a", { class: "button", href: teachLink(facet, name), "aria-label": `Pick examples of ${name}` }, "Pick examples"));
}

function addClassRow() {
  const at = $("#new-classes").children.length + 1;
  const plain = { autocomplete: "off", autocapitalize: "off" };
  const row = el("div", { class: "row" },
    el("input", { ...plain, "aria-label": `Class ${at}`, maxlength: 64, required: at === 1, placeholder: ["cat", "dog"][at - 1] }),
    el("input", { ...plain, class: "description", "aria-label": `Description of class ${at}`, maxlength: 300, placeholder: "Description, if the name says too little" }));
  $("#new-classes").append(row);
  return row;
}

async function create(event) {
  event.preventDefault();
  const classes = $$("#new-classes .row")
    .map((row) => $$("input", row).map((input) => input.value.trim()))
    .filter(([name]) => name);
  const request = { facet: form.facet.value.trim(), classes, by_words: form.how.value === "words" };
  $("#facet-fault").hidden = true;
  try {
    await perform("facets", request);
  } catch (error) {
    return Object.assign($("#facet-fault"), { hidden: false, textContent: error.message });
  }
  form.reset();
  await refreshStatus();
  if (request.by_words) return learn();
  notify(`Created ${request.facet}. Now pick examples of each class.`);
  $("#own-facets article:last-child .class-row .button")?.focus();
}

addClassRow();
addClassRow();
$("#add-class").onclick = () => $("input", addClassRow()).focus();
form.onsubmit = create;
onStatus(show);
