// Starts the page, and hands the address and the keys to the view on screen.

import * as browse from "./browse.js";
import * as cleanup from "./cleanup.js";
import { completeSearch } from "./completion.js";
import { $, $$, number } from "./dom.js";
import * as facets from "./facets.js";
import * as grid from "./grid.js";
import * as home from "./home.js";
import { isTyping, keyOf } from "./keys.js";
import { onStatus, onUpheaval, refreshStatus, status } from "./library.js";
import { changesMade, redo, undo } from "./outbox.js";
import * as queue from "./queue.js";
import { go, here, link, onRoute, replace } from "./route.js";
import { isStrayTyping, noteStrayKey } from "./slips.js";
import * as statusView from "./status.js";
import * as suggestions from "./suggestions.js";
import * as viewer from "./viewer.js";

// A view has `show`, and may have `leave`, `onKey`, `isBare`, `keepUp` and, for the viewer, `album`.
const views = new Map(Object.entries(
  { home, browse, queue, grid, suggestions, cleanup, facets, status: statusView }));
let current = null;
let shown = null;
let isStale = false;
let changesSeen = 0;

async function navigate(place, scroll, again) {
  if (!views.has(place.view)) return replace({ view: "home" });
  for (const dialog of $$("dialog")) dialog.close();
  const lastSeen = place.photo ? null : viewer.close();
  if (shown !== (shown = link({ ...place, photo: null })) || again) {
    switchTo(place);
    await load(place, scroll);
  } else if (!place.photo) {
    if (isStale || changesMade !== changesSeen) await load(place, scrollY);
    current.album?.reveal(lastSeen);
  }
  if (!viewer.isOpen()) changesSeen = changesMade;
  if (here().photo) viewer.show(Number(here().photo), current.album);
}

function switchTo(place) {
  const section = $(`#view-${place.view}`);
  const box = $(".search input", section);
  if (current !== views.get(place.view)) {
    const wasTyping = document.activeElement.matches(".search input");
    current?.leave?.();
    current = views.get(place.view);
    for (const other of $$(".view")) other.hidden = other !== section;
    ((wasTyping && box) || section).focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  document.title = `${$("h1", section).textContent} · photoclass`;
  for (const tab of $$("[data-views]")) {
    tab.setAttribute("aria-current", tab.dataset.views.split(" ").includes(place.view) && "page");
  }
  for (const tab of $$("[data-layout]")) tab.href = link({ view: tab.dataset.layout, q: place.q });
  if (box && box.value.trim() !== place.q) box.value = place.q;
}

async function load(place, scroll) {
  const [mine, from] = [shown, scrollY];
  isStale = false;
  await current.show(place, scroll);
  if (mine === shown && scroll !== from) scrollTo(0, scroll);
}

function onKey(event) {
  if (!current || !event.key || event.defaultPrevented || $("dialog[open]")) return;
  const key = keyOf(event);
  const command = event.ctrlKey || event.metaKey;
  if (isTyping(event)) {
    if (key !== "escape") return;
    event.target.closest(".view, #viewer").focus({ preventScroll: true });
  } else if (event.altKey || (command && key !== "z")) return;
  else if (isStrayTyping(event)) noteStrayKey(event);
  else if (key === "u" || command) event.repeat || (event.shiftKey ? redo : undo)();
  else if (key === "?") $("#help").showModal();
  else if (viewer.isOpen()) {
    if (!viewer.onKey(key, event)) return noteStrayKey(event);
  } else if (key === "/") focusSearch();
  else if (!current.onKey?.(key, event)) return noteStrayKey(event);
  event.preventDefault();
}

/** Some box must take what is typed next, or its letters would be taken for answers. */
function focusSearch() {
  const find = () => $(".view:not([hidden]) :is(.search input, #suggested-word)");
  if (!find()) go({ view: "browse" });
  const box = find();
  if (box.closest(".folded")) $(".toggle", box.closest(".view")).setAttribute("aria-expanded", true);
  box.focus();
  box.select?.();
}

for (const form of $$("form.search")) {
  const search = () => go({ ...here(), view: form.dataset.view, q: form.q.value.trim(), like: null });
  completeSearch(form.q);
  form.q.addEventListener("input", () => form.q.value || (here().q && search()));
  // The focus stays in the box, so that whatever is typed next is no command.
  form.onsubmit = (event) => {
    event.preventDefault();
    if (matchMedia("(pointer: coarse)").matches) form.q.blur(); // Its keyboard covers the photos.
    search();
  };
}
for (const control of $$("[data-close]")) control.onclick = () => control.closest("dialog").close();
for (const control of $$("[data-help]")) control.onclick = () => $("#help").showModal();
for (const control of $$("[data-toggle]")) {
  control.onclick = () => control.setAttribute("aria-expanded", control.getAttribute("aria-expanded") !== "true");
}

let scanned = null;
onStatus(() => {
  $("#queue-size").textContent = status.review ? number(status.review) : "";
  const arrivals = scanned !== (scanned = `${status.photos} ${status.errors} ${Boolean(status.scanning)}`);
  if (!current) onRoute(navigate);
  else if (arrivals && current.isBare?.()) current.show(here(), scrollY);
});
onUpheaval(({ background }) => {
  if (viewer.isOpen()) {
    isStale = true;
    viewer.refresh();
  } else if (background && current?.keepUp) current.keepUp(here());
  else if (current) load(here(), scrollY);
});
addEventListener("keydown", onKey);
refreshStatus();
