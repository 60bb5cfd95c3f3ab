// The queue, one photo at a time.

import { ask } from "./api.js";
import { $, NONE, button, classText, counted, el, fill, number, percent, sum } from "./dom.js";
import { showEmptyQueue } from "./emptiness.js";
import { choicesOf } from "./keys.js";
import { effectOf } from "./learning.js";
import { facetNamed, onStatus, status } from "./library.js";
import { showFault, showNotes, speak } from "./notices.js";
import { answer, check, remember, settled } from "./outbox.js";
import { largeFrame, placeOf, thumbnail } from "./pictures.js";
import { Questions } from "./questions.js";
import { here } from "./route.js";
import { Gate } from "./slips.js";
import { meaningOf } from "./words.js";

const COMPANIONS_SHOWN = 4;

const gate = new Gate($("#question"));
let questions = null;
let onStage = null;
let choices = []; // As the buttons show them. Another tab may have changed the classes since.
let skipped = [];

/** Loading the same search again leaves the photo on screen, unless it has been answered by now. */
export async function show({ q }) {
  const [sitting, old] = [questions, questions?.search === q && questions.current];
  if (!old) return sit(q, null);
  await settled();
  const { photos } = await ask("labels", { ids: [old.photos[0].id] }).catch(() => old);
  const isAnswered = questions?.current === old && photos[0]?.labels[old.facet]?.state === "confirmed";
  if (sitting === questions) sit(q, isAnswered ? null : questions.current);
}

export const isBare = () => !questions.current;

function sit(search, current) {
  const sitting = new Questions(search, $("#spot-checks").checked, skipped, current, () => {
    if (questions === sitting) render();
  });
  questions = sitting;
  render();
}

export function leave() {
  [questions, onStage, skipped] = [null, null, []];
  fill($("#stage"));
}

export function onKey(key, event) {
  const question = questions.current;
  if (!question || event.repeat) return false;
  const choice = choices.find((each) => each.key === key);
  if (choice) give(choice.name);
  else if (key === "s") skip();
  else if (key === "e" && question.isCheck) give(null);
  else return false;
  return true;
}

/** `name` is null for "either is fine". */
function give(name) {
  if (!gate.isOpen) return;
  const { facet, photos, isCheck } = questions.current;
  const cleared = isCheck ? 0 : photos.length;
  const ids = photos.map((photo) => photo.id);
  const what = `${photos[0].name} as ${name ? `${facet}: ${classText(name)}` : "fine either way"}`;
  if (isCheck) check({ facet, photo: ids[0], answer: name }, what, wayBack(cleared));
  else answer({ [`${facet}:${name}`]: ids }, what, { restore: wayBack(cleared) });
  questions.advance(cleared);
}

function skip() {
  const question = questions.current;
  if (!question.isCheck) skipped.push(question);
  remember({ what: `skipping ${question.photos[0].name}`, restore: wayBack(0) });
  questions.advance(0);
}

function wayBack(cleared) {
  const { search, current: question } = questions;
  return () => {
    skipped = skipped.filter((other) => other !== question);
    if (questions?.search === search) questions.putBack(question, cleared);
    return questions?.search === search;
  };
}

function render() {
  const question = questions.current;
  if (questions.error) showFault("queue", questions.error, button("Try again", () => show(here())));
  else showNotes("queue", questions.notes);
  $("#question").hidden = !question;
  $("#queue-empty").hidden = true;
  if (question) {
    $("#question-count").textContent = question.isCheck
      ? "Spot check"
      : `${number(Math.max(questions.waiting, 1))} waiting`;
    if (question !== onStage) renderQuestion(question);
  } else if (!questions.loading && !questions.error) {
    renderEmpty();
  }
  if (!question) gate.close();
  renderChecks();
  if (onStage && onStage !== question) delete onStage.photos[0].frame; // Frees its pixels.
  onStage = question;
  // The photo on screen goes first, and then the next ones.
  const ready = question ? largeFrame(question.photos[0]).loaded : Promise.resolve();
  ready.then(() => questions?.upcoming.forEach((next) => largeFrame(next.photos[0])));
}

function renderQuestion({ facet, photos: [photo, ...others], reason, isCheck }) {
  const label = photo.labels[facet];
  fill($("#stage"), largeFrame(photo));
  fill($("#question-caption"), el("strong", {}, photo.name), el("span", {}, placeOf(photo)));
  $("#companions").hidden = !others.length;
  fill($("#companions"), others.slice(0, COMPANIONS_SHOWN).map((other) => thumbnail(other)),
    el("p", {}, `Your answer also covers ${counted(others.length, "copy or shot", "copies or shots")} of the same moment.`));
  fill($("#question-title"), el("span", { class: "quiet" }, `${facet}: `), `${classText(label.class)}?`);
  $("#reason").textContent = $("#reason").title = reason;
  $("#question").classList.toggle("check", Boolean(isCheck));
  $("#either").hidden = !isCheck;
  $("#question-meaning").textContent = meaningOf(facet) ?? "";
  choices = choicesOf(facetNamed(facet));
  fill($("#choices"), choices.map((choice) => choiceButton(choice, facet, label)));
  gate.openAfter(largeFrame(photo).loaded);
  speak(`${isCheck ? "Spot check. " : ""}${photo.name}. ${facet}: ${classText(label.class)}? ${reason}`);
}

function choiceButton({ name, key }, facet, label) {
  const shares = new Map(Object.entries(label.shares));
  const rest = 1 - sum([...shares.values()]); // In the owner's facets, "none" gets votes too.
  const share = name === NONE ? (rest > 0.005 && shares.size ? rest : null) : shares.get(name);
  return button(
    [
      el("span", { class: "vote", style: { width: percent(share ?? 0, 1) } }),
      key && el("kbd", { "aria-hidden": true }, key.toUpperCase()),
      el("span", { class: "name" }, classText(name), meaningOf(facet, name) && el("small", {}, meaningOf(facet, name))),
      share != null && el("span", { class: "share" }, percent(share)),
    ],
    () => give(name),
    { class: name === label.class ? "choice guess" : "choice", "aria-keyshortcuts": key ?? "", "data-answer": true },
  );
}

function renderEmpty() {
  const bringBack = () => {
    skipped = [];
    show(here());
  };
  showEmptyQueue($("#queue-empty"), sum(skipped.map((each) => each.photos.length)), bringBack,
    !$("#spot-checks").checked &&
      button("Spot-check accepted photos", () => $("#spot-checks").click(), { class: "primary" }));
}

function renderChecks() {
  const checked = status.facets.filter((facet) => facet.spot_check);
  const result = ({ name, spot_check: { wrong, checked: count } }) => `${name} ${number(wrong)} wrong of ${number(count)}`;
  $("#check-results").hidden = !$("#spot-checks").checked;
  fill($("#check-results"), el("a", { href: "#status" }, "Spot checks"), ": ",
    checked.map(result).join(", ") || "none yet. Every fourth photo is one.");
}

onStatus(() => {
  renderChecks();
  const rounds = status.rounds.filter((round) => round.adopted).slice(0, 3);
  fill($("#recent-rounds"), el("h3", { class: "eyebrow" }, "Learning"),
    rounds.map((round) => el("p", {},
      `${counted(round.answers, "answer")} on ${round.facet} `,
      el("strong", {}, effectOf(round.cleared)))),
    !rounds.length && el("p", {}, "After a few dozen answers, Learn now may clear photos like them."));
});

$("#skip").onclick = skip;
$("#either").onclick = () => give(null);
$("#spot-checks").onchange = () => sit(here().q, questions.current?.isCheck ? null : questions.current);
