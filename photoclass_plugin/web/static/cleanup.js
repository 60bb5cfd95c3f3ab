// Clutter, and groups of duplicates.

import { ask, newKey } from "./api.js";
import { loadCovers, subjectCard, suggestionLinks } from "./covers.js";
import { $, button, bytes, counted, el, fill, number, sum } from "./dom.js";
import { fetchDownload } from "./exporting.js";
import { moveAmongTiles, rove } from "./keys.js";
import { runJob } from "./learning.js";
import { renderProgress, showFault, showNotes } from "./notices.js";
import { clearSelection, onSelectionKey, select } from "./selection.js";
import { revealIn, tileFor } from "./tiles.js";
import { isClutter, subjects } from "./words.js";

const KINDS = { identical: "Identical", copy: "Copies", burst: "Bursts" };
const PAGE = 12;

const list = $("#groups");
let search = null; // Of this visit: its key, the kind on show, and the groups fetched and wanted.

export async function show() {
  if (!search) choose(newKey(), null);
  const words = subjects().filter(({ word }) => isClutter(word));
  fill($("#clutter-suggestions"), suggestionLinks(words));
  $("#no-clutter").hidden = words.some(({ count }) => count);
  await loadCovers().then(
    (covers) => fill($("#clutter"), words.map((each) => subjectCard(covers, each))),
    (error) => showFault("cleanup", error));
}

export function leave() {
  search = null;
  clearSelection();
  fill(list);
}

export const onKey = (key) => moveAmongTiles(list, key) || onSelectionKey(key);
export const album = {
  photos: () => search.groups.flatMap((group) => group.photos),
  reveal: (id) => revealIn(list, id),
};

function choose(key, kind) {
  clearSelection();
  fill(list);
  follow((search = { key, kind, groups: [], wanted: PAGE }));
}

const countOf = (counts, kind) => (kind ? (counts[kind] ?? 0) : sum(Object.values(counts)));

/** Fetches groups as the server finds them, until it is done. */
async function follow(mine) {
  const turn = (mine.turn = Symbol());
  try {
    for (;;) {
      const { key, kind, groups } = mine;
      const reply = await ask("duplicates", { key, kind, offset: groups.length, limit: mine.wanted - groups.length });
      if (mine !== search || turn !== mine.turn) return;
      groups.push(...reply.groups);
      render(reply, countOf(reply.counts, kind));
      if (!reply.running) return;
    }
  } catch (error) {
    if (mine === search) showFault("cleanup", error);
  }
}

function render({ groups, counts, running, notes = [], spare_bytes: spare }, available) {
  const chip = (kind, text) =>
    button([text, el("span", { class: "count" }, number(countOf(counts, kind)))], () => choose(search.key, kind),
      { class: "chip", "aria-pressed": kind === search.kind });
  list.append(...groups.map(cardFor));
  rove(list);
  showNotes("cleanup", notes);
  renderProgress($("#comparing"), running);
  fill($("#kinds"), Object.keys(counts).length > 1 &&
    [chip(null, "All"), Object.entries(KINDS).map(([kind, text]) => kind in counts && chip(kind, text))]);
  $("#no-duplicates").hidden = Boolean(running || available);
  $("#more-groups").hidden = search.groups.length >= available;
  Object.assign($("#save-spare"), { hidden: !spare || Boolean(running), textContent: `List spare files (up to ${bytes(spare)})` });
}

function cardFor({ kind, reason, count, photos }) {
  const title = { identical: "identical files", copy: "copies of one picture", burst: "shots of one burst" }[kind];
  const others = photos.slice(1).map(({ id }) => id);
  const tile = (photo, at) => {
    const node = tileFor(photo);
    node.append(el("p", { title: `${photo.folder}/${photo.name}` },
      el("strong", {}, photo.name), el("small", {}, photo.folder.split(/[\\/]/).slice(-2).join("/")),
      el("small", {}, `${photo.width} × ${photo.height} · ${bytes(photo.size)}`)));
    if (!at) node.append(el("span", { class: "badge best" }, "best"));
    return node;
  };
  return el("article", { class: "card stack" },
    el("div", { class: "row" },
      el("div", {}, el("h3", {}, `${number(count)} ${title}`), el("small", {}, `The best: ${reason}`)),
      button(`Select ${counted(others.length, "other")}`, () => select(others), { class: "plain push others" })),
    el("ul", { class: "members" }, photos.map(tile)));
}

list.addEventListener("focusin", () => rove(list));
$("#more-groups").onclick = () => {
  search.wanted = search.groups.length + PAGE;
  follow(search);
};
$("#save-spare").onclick = () => {
  const key = newKey();
  runJob("spare", { key }, "Comparing", ({ count }) => {
    if (!count) return "None is spare: each has a keyword or a paired file that the best lacks.";
    fetchDownload(key, "list");
    return `The list names ${counted(count, "file")}, sidecars included. Nothing was moved or deleted.`;
  });
};
