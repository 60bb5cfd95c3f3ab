// The keyboard.

import { $, $$, NONE } from "./dom.js";

const CLASS_KEYS = "1234567890abdfghijklmopqrtvwxy"; // Less the letters that mean something else.

/** A facet's answers, each with its key. */
export const choicesOf = (facet) => [
  ...facet.classes.map((name, at) => ({ name, key: CLASS_KEYS[at] })),
  { name: NONE, key: "n" },
];

/** The number row counts as digits in every layout, such as French, where they need Shift. */
export const keyOf = (event) =>
  (!event.shiftKey && event.code.match(/^Digit(\d)$/)?.[1]) || event.key.toLowerCase();

/** A tile's menu takes no typing: a letter there is the grid's key, and picks no class. */
export const isTyping = (event) =>
  event.target.matches("input:not([type=checkbox], [type=radio]), textarea, select:not(.tile *)");

export const focusedTile = () => document.activeElement.closest(".tile");

/** Makes a list of tiles one stop for Tab, within which the arrows move. */
export function rove(list) {
  const stop = (list.contains(focusedTile()) && focusedTile()) || $(".tile", list);
  for (const control of $$('.tile :is(a, button, input, select):not([tabindex="-1"])', list)) {
    control.tabIndex = -1;
  }
  for (const control of stop ? $$("a, button, input, select", stop) : []) control.tabIndex = 0;
}

export function moveAmongTiles(list, key) {
  const step = { arrowleft: -1, arrowup: -1, arrowright: 1, arrowdown: 1 }[key];
  const isVertical = key === "arrowup" || key === "arrowdown";
  if (!step || (isVertical && document.activeElement.matches("select"))) return false;
  const tiles = $$(".tile", list);
  const from = tiles.indexOf(focusedTile());
  const onward = step > 0 ? tiles.slice(from + 1) : tiles.slice(0, Math.max(from, 0)).reverse();
  const tile = from < 0 ? tiles[0] : isVertical ? nearestInNextRow(tiles[from], onward) : onward[0];
  if (tile) $(".picture", tile).focus();
  return true;
}

function nearestInNextRow(start, onward) {
  const top = (tile) => Math.round(tile.getBoundingClientRect().top);
  const middle = (tile) => tile.getBoundingClientRect().left + tile.offsetWidth / 2;
  const distance = (tile) => Math.abs(middle(tile) - middle(start));
  const first = onward.find((tile) => top(tile) !== top(start));
  const row = first ? onward.slice(0, 40).filter((tile) => top(tile) === top(first)) : [];
  return row.sort((one, other) => distance(one) - distance(other))[0];
}
