// Browsing: the photos of a search, loaded as the page is scrolled.

import { ask, latestOnly } from "./api.js";
import { $, $$, button, counted, el, fill, number } from "./dom.js";
import { showEmptyLibrary } from "./emptiness.js";
import { renderActiveFilters, renderFilters } from "./filters.js";
import { moveAmongTiles, rove } from "./keys.js";
import { status } from "./library.js";
import { showEmpty, showFault, showNotes, warn } from "./notices.js";
import { changesMade, settled } from "./outbox.js";
import { go, here, link, quoted } from "./route.js";
import { clearSelection, hasSelection, onSelectionKey, select } from "./selection.js";
import { renderTeaching } from "./teaching.js";
import { revealIn, tileFor, withTags } from "./tiles.js";

const PAGE = 60;
const LARGEST_PAGE = 1000;

const list = $("#tiles");
const askCounts = latestOnly();
let results = null;
let counts = null;
let tiles = new Map(); // By photo and checksum, so that loading again moves no picture.

const searchOf = ({ q, only, folder }) => ({ search: q, only, folder });
const nameOf = (place) => link({ ...place, photo: null });

/** The photos of one search, as far as they have been fetched. */
class Results {
  photos = [];
  more = true;
  ids = new Set();
  #offset = 0;
  #changes = changesMade;
  #fetching = null;

  constructor(place) {
    this.place = place;
  }

  fetch(limit = PAGE) {
    return (this.#fetching ??= this.#fetch(limit).finally(() => (this.#fetching = null)));
  }

  async #fetch(limit) {
    await settled();
    // Each answer in the viewer may have taken a photo out of the search, and moved the rest up.
    const offset = Math.max(0, this.#offset - (changesMade - this.#changes));
    const { like, order = "taken-" } = this.place;
    const request = { ...searchOf(this.place), like, order, offset, limit: Math.min(limit, LARGEST_PAGE) };
    const { photos, notes, ...about } = await ask("photos", request);
    Object.assign(this, about);
    this.notes ??= notes;
    [this.#offset, this.#changes] = [offset + photos.length, changesMade];
    this.photos.push(...photos.filter(({ id }) => !this.ids.has(id)));
    for (const { id } of photos) this.ids.add(id);
  }
}

export async function show(place, scroll) {
  const isSame = results && nameOf(results.place) === nameOf(place);
  const before = isSame ? results.photos : [];
  const wanted = scroll || hasSelection() ? before.length : 0;
  const mine = (results = new Results(place));
  if (!isSame) {
    clearSelection();
    tiles = new Map();
  }
  counts = null;
  $("#order").value = place.order ?? "taken-";
  $("#select-all").hidden = true;
  list.setAttribute("aria-busy", true);
  renderTeaching();
  try {
    do await mine.fetch(Math.max(PAGE, wanted - mine.photos.length));
    while (mine === results && mine.more && mine.photos.length < wanted);
    if (mine !== results) return;
    if (!isSame) clearSelection(); // The old tiles could be ticked until now.
    render();
    untickLeavers(mine, before);
    loadCounts(place);
    while (mine === results && mine.more && document.body.offsetHeight < scroll + innerHeight) {
      await loadMore(mine.photos.length);
    }
  } catch (error) {
    if (mine === results) renderFault(place, error);
  }
}

/** A photo that is no longer among those loaded may have left the search, or only moved down. */
async function untickLeavers(mine, before) {
  const missing = before.map(({ id }) => id).filter((id) => !mine.ids.has(id));
  if (!missing.length || !hasSelection()) return;
  const request = { ...searchOf(mine.place), newest: Number.MAX_SAFE_INTEGER };
  const found = new Set(mine.more && !mine.ranked ? await ask("ids", request).then(({ ids }) => ids, () => []) : []);
  if (mine === results) select(missing.filter((id) => !found.has(id)), false);
}

/** The labels change, and the tiles and the selection stay. */
export async function keepUp(place) {
  const ids = results.photos.slice(-LARGEST_PAGE).map(({ id }) => id);
  const { photos } = await ask("labels", { ids }).catch(() => ({ photos: [] }));
  for (const photo of photos) if (tiles.has(keyOf(photo))) withTags(tiles.get(keyOf(photo)), photo);
  if (!results.photos.length) return show(place, 0);
  const found = await askCounts("counts", searchOf(place)).catch(() => null);
  if (!found) return;
  takeFilters(found);
  if (found.total === counts?.total) return;
  fill($("#browse-notes"), el("p", { class: "note" }, `By now the search finds ${counted(found.total, "photo")}. `,
    button("Show them", () => go(here()), { class: "plain" })));
}

export const isBare = () => !results.photos.length;
export const leave = clearSelection;
export const album = {
  photos: () => results.photos,
  hasMore: () => results.more,
  loadMore,
  reveal: (id) => revealIn(list, id),
};

export function onKey(key) {
  if (key !== "a") return moveAmongTiles(list, key) || onSelectionKey(key);
  if (!$("#select-all").hidden) selectAll();
  return true;
}

async function loadMore(limit = PAGE) {
  const mine = results;
  await mine.fetch(limit);
  if (mine === results) render();
}

async function loadCounts(place) {
  const mine = results;
  const found = await askCounts("counts", searchOf(place)).catch(() => null);
  if (!found || mine !== results) return;
  counts = found;
  takeFilters(found);
  renderHeading();
}

const takeFilters = (found) => renderFilters(found, !results.ranked);
const keyOf = (photo) => `${photo.id} ${photo.checksum}`;

function render() {
  const nodes = results.photos.map((photo) => {
    const tile = tiles.get(keyOf(photo));
    if (tile && !photo.isShown) withTags(tile, photo);
    photo.isShown = true;
    return tile ?? tiles.set(keyOf(photo), tileFor(photo)).get(keyOf(photo));
  });
  const isLonger = [...list.children].every((tile, at) => tile === nodes[at]);
  if (isLonger) list.append(...nodes.slice(list.children.length));
  else fill(list, nodes);
  list.setAttribute("aria-busy", false);
  rove(list);
  showNotes("browse", results.notes);
  $("#order").hidden = results.ranked;
  $("#more").hidden = !results.more;
  $("#browse-empty").hidden = true;
  if (!nodes.length && !showEmptyLibrary($("#browse-empty"))) renderEmpty(results.place);
  renderHeading();
  end.unobserve($("#more")); // Observing it anew tells whether it is still in sight.
  end.observe($("#more"));
}

function renderHeading() {
  const { ranked, like, photos } = results;
  const listed = counts ? counted(counts.total, "photo") : "Photos";
  $("#found").textContent = ranked ? (like ? `Most like ${like}` : "Best matches first") : listed;
  $("#select-all").hidden = !photos.some((photo) => !photo.error) || !(ranked || counts);
  $("#select-all").textContent = ranked ? `Select these ${number(photos.length)}` : "Select all";
  renderActiveFilters(counts?.folder);
}

function renderEmpty({ q, only, folder, teach }) {
  const isFiltered = only.length > 0 || folder;
  const [whole, name] = q.match(/(?<=^|\s)path:(?:"([^"*?\\/]+)"|([^\s",*?\\/]+))(?=\s|$)/i)?.filter(Boolean) ?? [];
  const why = isFiltered ? "The filters may leave too little."
    : name ? "path: takes a folder’s whole name." : "Help lists what you can search for.";
  showEmpty($("#browse-empty"), "search", "No photo matches", results.notes.length ? "" : why,
    isFiltered && el("a", { class: "button", href: link({ view: "browse", q, teach }) }, "Clear the filters"),
    name && el("a", { class: "button", href: link({ ...here(), q: q.replace(whole, () => inNames(name)) }) }, `Names that hold “${name}”`));
}

const inNames = (text) => quoted(`path:*${text}*`);

function renderFault({ q, teach }, error) {
  results.more = false;
  clearSelection();
  for (const part of [list, $("#found"), $("#filters")]) fill(part);
  for (const part of $$("#browse-empty, #more")) part.hidden = true;
  renderActiveFilters();
  const instead = (search, text) => [el("a", { href: link({ view: "browse", teach, q: search }) }, text), " "];
  showFault("browse", error, /^[^:"]+$/.test(q) && [
    status.words && instead(`about:"${q}"`, `Look for photos of “${q}”`),
    instead(inNames(q), "Look in the names of folders and files"),
  ]);
}

/** A ranking lists every photo, so there only those that are loaded are meant. */
async function selectAll() {
  const mine = results;
  if (mine.ranked) return select(mine.photos.filter((photo) => !photo.error).map(({ id }) => id));
  try {
    const { ids } = await ask("ids", { ...searchOf(mine.place), newest: counts.newest });
    if (nameOf(mine.place) === nameOf(here())) select(ids);
  } catch (error) {
    warn(error.message);
  }
}

const showMore = () => results.more && results.photos.length && loadMore().catch((error) => warn(error.message));
const end = new IntersectionObserver((changes) => changes.at(-1).isIntersecting && showMore(), { rootMargin: "600px" });

list.addEventListener("focusin", () => rove(list));
$("#more").onclick = showMore;
$("#order").onchange = ({ target }) => go({ ...here(), order: target.value });
$("#select-all").onclick = selectAll;
