// The owner's own subjects and facets: making and changing them, and seeing how far each has been taught.

import { perform } from "./api.js";
import { $, $$, button, counted, el, fill, icon, number, sum } from "./dom.js";
import { learn, runJob } from "./learning.js";
import { onStatus, refreshStatus, status } from "./library.js";
import { askConsent, askName, notify, showProgress, warn } from "./notices.js";
import { settled } from "./outbox.js";
import { link, term } from "./route.js";
import { ENOUGH, asFacet, examplesOf, hasEnough, learnButton, teachLink } from "./teaching.js";

const form = $("#new-facet");

export function show() {
  const own = status.facets.filter((facet) => facet.own);
  fill($("#own-facets"), own.map(cardFor), status.left_over.map(leftOverCard));
  fill($("#own-subjects"), status.own_subjects.map((subject) => classRow(asFacet(subject), subject.word)));
  $("#learn-subjects").hidden = !status.own_subjects.length;
  $("[value=words]", form).disabled = !status.words;
  $("#words-off").hidden = status.words;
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
      editButtons(facet.name, facet.name, sum(facet.classes.map((name) => examplesOf(facet, name))))),
    el("p", { class: "quiet" }, nextStep),
    facet.classes.map((name) => classRow(facet, name)),
    el("div", { class: "row" },
      button("+ Add a class", () => addClass(facet.name), { class: "plain flush", "aria-label": `Add a class to ${facet.name}` }),
      el("span", { class: "push" }), learnButton(facet)));
}

const leftOverCard = (name) =>
  el("div", { class: "card row warning" },
    el("p", {}, el("strong", {}, name), " is gone from the config, and photos still have it."),
    editButtons(name, name.split(":").at(-1)));

/** `name` is a facet or FACET:CLASS, and `word` its last part. */
function editButtons(name, word, examples) {
  const rename = () => askName(`Rename ${word}`, word, "Rename", (given) =>
    given === word || change("rename", { name, new: given }, `Renamed ${word} to ${given}, in the keywords too.`));
  const remove = async () => {
    const text = `Its keywords are taken out of your photos, and your ${examples ? counted(examples, "example") : "answers"} forgotten. This cannot be undone.`;
    if (await askConsent(`Remove ${word}?`, text, `Remove ${word}`)) runJob("remove", { name }, "Removing", () => `Removed ${word}.`);
  };
  const tool = (symbol, verb, act) =>
    button(icon(symbol), act, { class: "plain square", title: verb, "aria-label": `${verb} ${word}` });
  return el("span", { class: "tools push" }, tool("rename", "Rename", rename), tool("remove", "Remove", remove));
}

const addClass = (facet) => askName(`Add a class to ${facet}`, "", "Add", (given) =>
  change("add-class", { name: `${facet}:${given}` }, `Added ${given}. Now pick examples of it.`));

async function change(path, request, done) {
  await settled();
  warn((await perform(path, request, showProgress)).warning);
  notify(done);
  await refreshStatus();
}

function classRow(facet, name) {
  const examples = examplesOf(facet, name);
  const { accepted = 0, confirmed = 0 } = (facet.counts ?? status.subjects)[name] ?? {};
  return el("div", { class: "class-row" },
    el("div", {},
      el("strong", {}, name), " ",
      el("span", { class: "quiet" }, facet.by_words || examples > ENOUGH
        ? counted(examples, "example") : `${examples} of ${ENOUGH} examples`),
      !facet.by_words && el("progress", { max: ENOUGH, value: examples, "aria-label": `Examples of ${name}` })),
    facet.taught && el("a", { href: link({ view: "browse", q: term(facet.name, name) }) }, `${number(accepted + confirmed)} tagged`),
    el("a", { class: "button", href: teachLink(facet, name), "aria-label": `Pick examples of ${name}` }, "Pick examples"),
    editButtons(`${facet.name}:${name}`, name, examples));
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
$("#add-own-subject").onclick = () => askName("Add a subject of your own", "", "Add", (name) =>
  change("add-subject", { name }, `Added ${name}. Photos that already have this keyword count as examples.`));
form.onsubmit = create;
onStatus(show);
