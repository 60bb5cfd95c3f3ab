// The larger view of one photo among several. It leaves the top bar and the notices in reach.

import { ask } from "./api.js";
import { completeSubject, typedSubject } from "./completion.js";
import { $, NONE, button, bytes, dim, el, fill, icon, percent } from "./dom.js";
import { copyPaths, download } from "./exporting.js";
import { classChips, labelText } from "./labelling.js";
import { reportUpheaval, status } from "./library.js";
import { warn } from "./notices.js";
import { answer, settled } from "./outbox.js";
import { largeFrame } from "./pictures.js";
import { closePhoto, here, link, replace } from "./route.js";
import { Gate } from "./slips.js";
import { SUBJECT, meaningOf, subjectTerm } from "./words.js";

const SWIPE = 50;

const panel = $("#viewer");
const form = $("#add-subject");
const gate = new Gate(panel);
let album = null;
let photo = null;

export const isOpen = () => !panel.hidden;

/** `from` is the album of the view below, which need not hold the photo. */
export async function show(id, from) {
  const next = from?.photos().find((each) => each.id === id) ?? (await fetchPhoto(id));
  if (Number(here().photo) !== id && next) return;
  if (!next) return replace({ ...here(), photo: null });
  if (photo === next) return;
  const wasOpen = isOpen();
  release();
  [album, photo] = [from, next];
  panel.hidden = false;
  $("main").inert = true;
  form.reset();
  fill($("#viewer-stage"), largeFrame(photo));
  render();
  if (!wasOpen) panel.focus();
  gate.openAfter(largeFrame(photo).loaded);
  largeFrame(photo).loaded.then(() => neighbour(1) && largeFrame(neighbour(1)));
  refresh();
}

/** Returns the id of the photo that was on show. */
export function close() {
  const id = photo?.id;
  release();
  fill($("#viewer-stage"));
  photo = null;
  panel.hidden = true;
  $("main").inert = false;
  return id;
}

export async function refresh() {
  const mine = photo;
  await settled();
  const { labels, subjects } = (await fetchPhoto(mine.id)) ?? mine;
  if (JSON.stringify([labels, subjects]) === JSON.stringify([mine.labels, mine.subjects])) return;
  Object.assign(mine, { labels, subjects });
  if (mine === photo) render();
}

export function onKey(key, event) {
  if (key === "escape") event.repeat || closePhoto();
  else if (event.target.matches("video")) return false; // There the arrows seek.
  else if (key === "arrowleft") step(-1);
  else if (key === "arrowright") step(1);
  else return false;
  return true;
}

const fetchPhoto = (id) => ask("labels", { ids: [id] }).then(({ photos }) => photos[0], () => null);
const release = () => photo && delete photo.frame; // Frees its pixels.

function neighbour(by) {
  const at = album?.photos().indexOf(photo) ?? -1;
  return at < 0 ? undefined : album.photos()[at + by];
}

async function step(by) {
  const from = photo;
  if (by > 0 && !neighbour(1) && album?.hasMore?.()) await album.loadMore().catch((error) => warn(error.message));
  if (from === photo && neighbour(by)) replace({ ...here(), photo: neighbour(by).id });
}

function render() {
  const size = [photo.width && `${photo.width} × ${photo.height}`, photo.size && bytes(photo.size)];
  $("#viewer-name").textContent = photo.name;
  fill($("#viewer-facts"), [[photo.taken?.slice(0, 16), ...size].filter(Boolean).join(" · "), photo.folder]
    .map((line) => el("p", {}, line)));
  for (const part of [$("#viewer-subjects"), $("#similar"), $("#viewer-download")]) part.hidden = Boolean(photo.error);
  fill($("#subject-chips"), photo.subjects.map(subjectChip));
  fill($("#viewer-labels"), !photo.error && status.facets.map(labelRow));
  $("#similar").href = link({ view: "browse", like: photo.id, teach: here().teach });
  dim($("#earlier"), !neighbour(-1));
  dim($("#later"), !neighbour(1) && !album?.hasMore?.());
  gate.render();
}

function subjectChip([word, state]) {
  const reply = (symbol, text, label) =>
    button(icon(symbol), () => relabel(label), { title: text, "aria-label": text, "data-answer": true });
  const isSuggested = state === "review";
  return el("li", { class: `subject ${state}` },
    el("a", { href: link({ view: "browse", q: subjectTerm(word) }) }, word, { review: "?", confirmed: " ✓" }[state]),
    isSuggested && reply("yes", `Confirm ${word}`, SUBJECT + word),
    reply("close", `Not ${word}`, `^${SUBJECT}${word}`));
}

const labelOf = (facet) => (Object.hasOwn(photo.labels, facet) ? photo.labels[facet] : null);

function labelRow(facet) {
  const label = labelOf(facet.name);
  const [parent, needed] = facet.only_for ?? [];
  const applies = !parent || (labelOf(parent)?.class ?? needed) === needed;
  const about = !applies ? `only for ${parent}: ${needed}` : label ? stateText(label) : "no label";
  return el("div", { class: "label-row", role: "group", "aria-label": facet.name },
    el("p", { title: meaningOf(facet.name) }, el("strong", {}, facet.name), " ", el("span", { class: "quiet" }, about)),
    applies && classChips(facet, relabel, label ?? { class: NONE }));
}

function stateText({ state, confidence }) {
  if (state === "confirmed") return "confirmed by you";
  return `${state === "review" ? "unsure" : "accepted"}, ${percent(confidence)} of the vote`;
}

async function relabel(label) {
  if (!gate.isOpen) return;
  const mine = photo;
  gate.close(); // The buttons are about to change.
  await answer({ [label]: [mine.id] }, `${mine.name} as ${labelText(label)}`);
  await reportUpheaval();
  if (mine === photo) gate.openAfter(true);
}

let touched = null;
$("#viewer-stage").onpointerdown = (event) => (touched = event.pointerType === "touch" && event);
$("#viewer-stage").onpointerup = ({ clientX, target }) => {
  const moved = touched && !target.matches("video") ? touched.clientX - clientX : 0;
  if (Math.abs(moved) > SWIPE) step(Math.sign(moved));
};
form.onsubmit = (event) => {
  event.preventDefault();
  const word = gate.isOpen && typedSubject(form.word);
  if (!word) return;
  relabel(SUBJECT + word);
  form.reset();
};
completeSubject(form.word, () => form.requestSubmit());
$("#earlier").onclick = () => step(-1);
$("#later").onclick = () => step(1);
$("#close-viewer").onclick = closePhoto;
$("#viewer-copy").onclick = () => copyPaths([photo.id]);
$("#viewer-download").onclick = () => download([photo.id], "files");
