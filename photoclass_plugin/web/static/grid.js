// The queue as a grid: a screenful that shares one guess, confirmed after fixing the odd ones.

import { ask, latestOnly } from "./api.js";
import { $, button, classText, counted, el, fill, number } from "./dom.js";
import { showEmptyQueue } from "./emptiness.js";
import { choicesOf, focusedTile, moveAmongTiles } from "./keys.js";
import { facetNamed } from "./library.js";
import { showFault, showNotes, speak } from "./notices.js";
import { settled } from "./outbox.js";
import { pictureButton, preload, thumbnail } from "./pictures.js";
import { askedIn } from "./questions.js";
import { here, openPhoto } from "./route.js";
import { Sheet, idsOf } from "./sheet.js";
import { meaningOf } from "./words.js";

const SKIP = "";

const sheet = new Sheet($("#sheet"), () => show(here()));
const askLatest = latestOnly();
const fixes = new Map(); // By photo and facet, so that they are still there after an undo.
let pile = null;

export async function show({ q }) {
  sheet.clear();
  await settled();
  $("#grid-empty").hidden = true;
  const request = { search: q, limit: sheet.fit(), shown: sheet.skipped.flatMap(askedIn), pile };
  let found;
  try {
    found = await askLatest("grid", request);
  } catch (error) {
    sheet.root.hidden = true;
    return showFault("grid", error);
  }
  showNotes("grid", found.notes);
  pile = found.pile;
  sheet.onReturn = () => (pile = found.pile);
  const seen = sheet.lay(found.questions.map(tileFor), (tile) => tile.choose(SKIP));
  if (!pile) return renderEmpty();
  fill($("#piles"), found.piles.map(chipFor));
  renderSummary();
  const next = { ...request, pile, shown: [...request.shown, ...found.questions.flatMap(askedIn)] };
  seen.then(() => ask("grid", next))
    .then(({ questions }) => questions.forEach(({ photos }) => preload(photos[0])), () => {});
}

export const isBare = () => sheet.root.hidden;
export const keepUp = (place) => isBare() && show(place);
export const { album } = sheet;

export function leave() {
  sheet.clear();
  sheet.skipped = [];
  fixes.clear();
}

export function onKey(key, event) {
  if (moveAmongTiles(sheet.list, key)) return true;
  const tile = sheet.tiles.find((each) => each.node === focusedTile());
  const choice = tile?.choices.find((each) => each.key === key);
  if (key === "c") event.repeat || sheet.confirmByKey();
  else if (choice || (tile && key === "s")) tile.choose(choice?.name ?? SKIP);
  else return event.target.matches("select") && /^\S$/.test(key); // It would pick a class.
  return true;
}

function chipFor([facet, name, count]) {
  const choose = () => {
    pile = [facet, name];
    show(here());
  };
  return button([`${facet}: ${classText(name)}`, el("span", { class: "count" }, number(count))],
    choose, { class: "chip", "aria-pressed": facet === pile[0] && name === pile[1] });
}

function tileFor({ facet, photos }) {
  const [[photo, ...others], guess] = [photos, pile[1]];
  const [frame, choices] = [thumbnail(photo), choicesOf(facetNamed(facet))];
  const select = el("select", { "aria-label": `${facet} of ${photo.name}` },
    choices.map(({ name }) => el("option", { value: name }, classText(name))),
    el("option", { value: SKIP }, "skip"));
  const node = el("li", { class: "tile", "data-id": photo.id },
    pictureButton(photo, photo.name, () => openPhoto(photo.id), {}, frame),
    others.length > 0 &&
      el("span", { class: "badge several", title: "Copies or shots of one moment" }, `×${photos.length}`),
    select);
  const mark = (name) => {
    select.value = name;
    tile.label = name === SKIP ? null : `${facet}:${name}`;
    node.classList.toggle("fixed", name !== guess && name !== SKIP);
    node.classList.toggle("skipped", name === SKIP);
  };
  const choose = (name) => {
    fixes.set(`${photo.id} ${facet}`, name);
    mark(name);
    speak(`${photo.name}: ${classText(name) || "skip"}`);
    renderSummary();
  };
  const tile = { facet, photos, node, frame, choices, choose };
  mark(fixes.get(`${photo.id} ${facet}`) ?? guess);
  select.onchange = () => choose(select.value);
  return tile;
}

function renderSummary() {
  if (!sheet.tiles.length) return;
  const fixed = sheet.answered.filter((tile) => tile.label !== pile.join(":")).length;
  const meaning = meaningOf(...pile);
  fill($(".summary", sheet.root),
    el("strong", {}, `Are these all ${pile[0]}: ${classText(pile[1])}? `),
    el("span", { class: "quiet" }, meaning && `${meaning}. `,
      fixed ? `You changed ${number(fixed)}.` : "Change the odd ones, then confirm."));
  $(".confirm span", sheet.root).textContent = `Confirm ${counted(idsOf(sheet.answered).length, "photo")}`;
}

function renderEmpty() {
  showEmptyQueue($("#grid-empty"), idsOf(sheet.skipped).length, () => {
    leave();
    show(here());
  });
}
