// What to say when there is nothing to show.

import { button, counted, el } from "./dom.js";
import { chooseFolder, scan } from "./folders.js";
import { status } from "./library.js";
import { showEmpty } from "./notices.js";
import { here, link } from "./route.js";

/** Returns whether the library has no photos, and says so if it has none. */
export function showEmptyLibrary(place) {
  if (status.photos || status.errors) return false;
  if (status.scanning) {
    showEmpty(place, "photo", "The first scan is under way", "Photos appear here as it reads them.");
  } else if (status.offline) {
    showEmpty(place, "photo", "Your photos are offline", "Connect their drive or share, and scan again.",
      button("Scan again", () => scan(), { class: "primary" }));
  } else {
    showEmpty(place, "photo", "No photos yet",
      "photoclass tags your photos by what they show. It never moves or deletes one, and none leaves this computer.",
      button("Choose a folder…", chooseFolder, { class: "primary" }));
  }
  return true;
}

export function showEmptyQueue(place, skipped, bringBack, ...suggestions) {
  const { view, q } = here();
  if (showEmptyLibrary(place)) return;
  if (skipped) {
    showEmpty(place, "done", "That was the last one", `You skipped ${counted(skipped, "photo")}.`,
      button("Go through the skipped ones", bringBack, { class: "primary" }));
  } else if (status.scanning) {
    showEmpty(place, "photo", "A scan is under way", "The photos that it is unsure of will appear here.");
  } else if (q) {
    showEmpty(place, "search", "Nothing to review for this search", "Other photos may be waiting.",
      el("a", { class: "button", href: link({ view }) }, "Show the whole queue"));
  } else {
    showEmpty(place, "done", "Nothing to review", "When photoclass is unsure of a photo, it asks here.",
      suggestions, el("a", { class: "button", href: "#browse" }, "Browse the library"));
  }
}
