// One subject's suggestions, the surest first, to confirm or refuse a screenful at once.

import { ask, latestOnly } from "./api.js";
import { $, button, counted, el, fill, icon, number } from "./dom.js";
import { showEmptyLibrary } from "./emptiness.js";
import { focusedTile, moveAmongTiles } from "./keys.js";
import { onStatus } from "./library.js";
import { showEmpty, showFault, showNotes } from "./notices.js";
import { settled } from "./outbox.js";
import { pictureButton, preload, thumbnail } from "./pictures.js";
import { go, here, link, openPhoto, replace } from "./route.js";
import { Sheet, idsOf } from "./sheet.js";
import { SUBJECT, subjectTerm, subjects } from "./words.js";

const sheet = new Sheet($("#suggested"), () => show(here()));
const askLatest = latestOnly();
const refused = new Set(); // Of this word, so that the marks are still there after an undo.
let word = null;

const waiting = () => subjects().filter((each) => each.suggested).sort((a, b) => b.suggested - a.suggested);

export async function show(place) {
  if (!place.word && waiting().length) return replace({ ...place, word: waiting()[0].word });
  if (word !== place.word) leave();
  word = place.word;
  sheet.clear();
  renderWords();
  await settled();
  $("#suggestions-empty").hidden = true;
  const request = { word, limit: sheet.fit(), shown: idsOf(sheet.skipped) };
  let photos;
  try {
    photos = word ? (await askLatest("suggestions", request)).photos : [];
  } catch (error) {
    sheet.root.hidden = true;
    return showFault("suggestions", error);
  }
  showNotes("suggestions", []);
  sheet.onReturn = () => here().view === "suggestions" && replace({ ...here(), word: request.word });
  const seen = sheet.lay(photos.map(tileFor), (tile) => tile.mark(null));
  if (!photos.length) return renderEmpty();
  renderSummary();
  seen.then(() => ask("suggestions", { ...request, shown: [...request.shown, ...photos.map(({ id }) => id)] }))
    .then((next) => next.photos.forEach(preload), () => {});
}

export const isBare = () => sheet.root.hidden;
export const keepUp = (place) => isBare() && show(place);
export const { album } = sheet;

export function leave() {
  sheet.clear();
  sheet.skipped = [];
  refused.clear();
}

export function onKey(key, event) {
  if (moveAmongTiles(sheet.list, key)) return true;
  if (event.repeat) return false;
  if (key === "c") sheet.confirmByKey();
  else if (key === "n") flipAll();
  else if (key === "x") focusedTile()?.firstChild.click();
  else return false;
  return true;
}

const isYes = (tile) => tile.label?.startsWith(SUBJECT);

function tileFor(photo) {
  const [frame, sign, subject] = [thumbnail(photo), el("span", { class: "sign" }), word];
  const flip = () => tile.label && mark(!isYes(tile));
  const picture = pictureButton(photo, `${photo.name} shows ${word}`, flip, {}, frame, sign);
  const node = el("li", { class: "tile", "data-id": photo.id }, picture,
    button(icon("search"), () => openPhoto(photo.id), { class: "corner alike", title: "Enlarge", "aria-label": `Enlarge ${photo.name}` }));
  /** `yes` is null for a photo that cannot be shown. */
  const mark = (yes) => {
    tile.label = yes === null ? null : `${yes ? "" : "^"}${SUBJECT}${subject}`;
    refused[yes === false ? "add" : "delete"](photo.id);
    picture.setAttribute("aria-pressed", Boolean(yes));
    fill(sign, yes !== null && icon(yes ? "yes" : "close"));
    renderSummary();
  };
  const tile = { photos: [photo], node, frame, mark };
  mark(!refused.has(photo.id));
  return tile;
}

function flipAll() {
  const yes = !sheet.answered.some(isYes);
  for (const tile of sheet.answered) tile.mark(yes);
}

function renderSummary() {
  const yes = sheet.answered.filter(isYes).length;
  const no = sheet.answered.length - yes;
  fill($(".summary", sheet.root), el("strong", {}, `Which show: ${word}? `),
    el("span", { class: "quiet" }, "Press a photo to cross it out."));
  const parts = [yes && `confirm ${number(yes)}`, no && `refuse ${number(no)}`].filter(Boolean).join(", ");
  $(".confirm span", sheet.root).textContent = parts.replace(/^./, (first) => first.toUpperCase()) || "Go on";
  $("#flip-all span").textContent = yes ? "None" : "All";
}

function renderWords() {
  const words = waiting();
  if (word && !words.some((each) => each.word === word)) words.unshift({ word, suggested: 0 });
  $("#suggested-word").hidden = !words.length;
  fill($("#suggested-word"), words.map((each) =>
    el("option", { value: each.word, selected: each.word === word }, `${each.word} (${number(each.suggested)})`)));
}

function renderEmpty() {
  const [place, skipped] = [$("#suggestions-empty"), sheet.skipped.length];
  if (showEmptyLibrary(place)) return;
  const next = waiting().find((each) => each.word !== word);
  const again = () => {
    leave();
    show(here());
  };
  showEmpty(place, "done", word ? `No more suggestions for ${word}` : "No suggestions",
    skipped ? `You skipped ${counted(skipped, "photo")}.` : "A subject that photoclass is unsure of is suggested here.",
    next && el("a", { class: "button primary", href: link({ view: "suggestions", word: next.word }) }, `Go on with ${next.word}`),
    skipped > 0 && button("Go through the skipped ones", again),
    word && el("a", { class: "button", href: link({ view: "browse", q: subjectTerm(word) }) }, `See all of ${word}`));
}

$("#flip-all").onclick = flipAll;
$("#suggested-word").onchange = ({ target }) => go({ view: "suggestions", word: target.value });
onStatus(() => document.activeElement === $("#suggested-word") || renderWords());
