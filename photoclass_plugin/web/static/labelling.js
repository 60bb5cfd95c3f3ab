// Giving many photos one label.

import { completeSubject, typedSubject } from "./completion.js";
import { $, button, classText, counted, el, fill } from "./dom.js";
import { choicesOf } from "./keys.js";
import { reportUpheaval, status } from "./library.js";
import { answer, canSave } from "./outbox.js";
import { Gate } from "./slips.js";
import { SUBJECT, meaningOf } from "./words.js";

const dialog = $("#labelling");
const form = $("form", dialog);
const gate = new Gate(dialog);

/** A label as the server takes it, in words. */
export function labelText(label) {
  const [facet, name] = label.split(":");
  if (facet === "^subject") return `not ${name}`;
  return facet === "subject" ? name : `${facet}: ${classText(name)}`;
}

/** A facet's classes as buttons. `label` is the one that the photo has, if there is one photo. */
export function classChips(facet, choose, label = null) {
  return el("div", { class: "chips" }, choicesOf(facet).map(({ name }) => {
    const state = label?.class === name && label.state;
    return button(name, () => state === "confirmed" || choose(`${facet.name}:${name}`), {
      class: state === "review" ? "chip unsure" : "chip",
      title: meaningOf(facet.name, name),
      "data-answer": true,
      ...(label && { "aria-pressed": Boolean(state) && state !== "review" }),
    });
  }));
}

export function openLabelling(ids, onSent) {
  const choose = (label) => {
    if (!gate.isOpen) return;
    dialog.close();
    labelAll(ids, label, onSent);
  };
  $("h2", dialog).textContent = `Label ${counted(ids.length, "photo")}`;
  fill($("#labelling-facets"), status.facets.map((facet) =>
    el("div", { class: "label-row", role: "group", "aria-label": facet.name },
      el("p", {}, el("strong", {}, facet.name), " ", el("span", { class: "quiet" }, meaningOf(facet.name))),
      classChips(facet, choose))));
  form.reset();
  form.onsubmit = (event) => {
    event.preventDefault();
    const word = typedSubject(form.word);
    if (word) choose(`${event.submitter?.value ?? ""}${SUBJECT}${word}`);
  };
  dialog.showModal();
  gate.openAfter(true);
}

export async function labelAll(ids, label, onSent) {
  if (!canSave()) return;
  const as = `as ${labelText(label)}`;
  const told = (count) => `Labelled ${counted(count, "photo")} ${as}.`;
  const saved = answer({ [label]: ids }, `labelling ${counted(ids.length, "photo")} ${as}`, { told });
  onSent();
  $(".view:not([hidden])").focus({ preventScroll: true });
  await saved;
  reportUpheaval();
}

completeSubject(form.word);
