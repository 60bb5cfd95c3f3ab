// The library's status, shared by the views and kept fresh while the page is on screen.

import { ask } from "./api.js";
import { $ } from "./dom.js";
import { here } from "./route.js";

const BUSY_MS = 1000;
const QUIET_MS = 5000;

export let status = null;
export let isLost = false;
export const facetNamed = (name) => status.facets.find((facet) => facet.name === name);

const events = new EventTarget();
export const onStatus = (listener) => events.addEventListener("status", listener);
export const onLost = (listener) => events.addEventListener("lost", listener);

/**
 * For changes that leave the view on screen out of date. One that ends in the `background`
 * must not move what the owner is looking at.
 */
export const onUpheaval = (listener) =>
  events.addEventListener("upheaval", ({ detail }) => listener(detail));
export async function reportUpheaval({ background = false } = {}) {
  await refreshStatus();
  events.dispatchEvent(new CustomEvent("upheaval", { detail: { background } }));
}

let timer, asked = 0, taken = 0;

export async function refreshStatus() {
  const mine = ++asked;
  const fresh = await ask("status").catch((error) => error);
  if (mine > taken) {
    taken = mine;
    take(fresh);
  }
  refreshStatusIn(isLost || status?.scanning || here().view === "status" ? BUSY_MS : QUIET_MS);
}

function take(fresh) {
  if (isLost !== (isLost = fresh instanceof Error)) events.dispatchEvent(new Event("lost"));
  $("#lost").hidden = !isLost;
  if (isLost) {
    if ($("#lost").textContent !== fresh.message) $("#lost").textContent = fresh.message;
  } else if (JSON.stringify(fresh) !== JSON.stringify(status)) {
    status = fresh;
    events.dispatchEvent(new Event("status"));
  }
}

export function refreshStatusIn(ms) {
  clearTimeout(timer);
  timer = setTimeout(() => document.hidden || refreshStatus(), ms);
}

document.addEventListener("visibilitychange", () => document.hidden || refreshStatus());
