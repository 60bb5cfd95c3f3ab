// The selected photos, and the bar of what can be done with them. It holds ids and never a search,
// so that an action reaches just the photos that were counted.

import { $, $$, el, number } from "./dom.js";
import { copyPaths, download } from "./exporting.js";
import { focusedTile } from "./keys.js";
import { labelAll, openLabelling } from "./labelling.js";
import { here } from "./route.js";

const selected = new Set();
let anchor = null; // The box that a range starts from.

export const hasSelection = () => selected.size > 0;

const idOf = (box) => Number(box.closest(".tile").dataset.id);
const boxes = () => $$(".view:not([hidden]) .tick input");

export const tickBox = (photo) =>
  el("label", { class: "corner tick" },
    el("input", { type: "checkbox", "aria-label": `Select ${photo.name}`, checked: selected.has(photo.id), onclick: tick }));

function tick({ shiftKey, target }) {
  const all = boxes();
  const ends = [target, shiftKey && all.includes(anchor) ? anchor : target].map((box) => all.indexOf(box));
  const range = all.slice(Math.min(...ends), Math.max(...ends) + 1);
  anchor = target;
  select(range.map(idOf), target.checked);
}

export function select(ids, wanted = true) {
  for (const id of ids) selected[wanted ? "add" : "delete"](id);
  for (const box of boxes()) box.checked = selected.has(idOf(box));
  $("#selection").hidden = !selected.size;
  $("#selected").textContent = `${number(selected.size)} selected`;
  const { teach } = here();
  Object.assign($("#teach"), { hidden: !teach, textContent: `Label as ${teach?.replace(":", ": ")}` });
}

export function clearSelection() {
  anchor = null;
  select([...selected], false);
}

export function onSelectionKey(key) {
  if (key === "x") focusedTile()?.querySelector("input")?.click();
  else if (key === "l" && selected.size) {
    $("#label-selected").click();
    $("#labelling input").focus(); // A subject's name is likely to follow.
  } else if (key === "escape") clearSelection();
  else return false;
  return true;
}

$("#select-none").onclick = clearSelection;
$("#label-selected").onclick = () => openLabelling([...selected], clearSelection);
$("#teach").onclick = () => labelAll([...selected], here().teach, clearSelection);
$("#copy-paths").onclick = () => copyPaths([...selected]);
$("#save-list").onclick = () => download([...selected], "list");
$("#download").onclick = () => download([...selected], "files");
