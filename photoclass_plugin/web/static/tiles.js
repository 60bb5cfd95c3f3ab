// The tiles of Browse and Clean up: a picture that opens the viewer, and can be selected.

import { $, $$, NONE, el, fill, icon } from "./dom.js";
import { pictureButton, thumbnail } from "./pictures.js";
import { here, link, openPhoto } from "./route.js";
import { tickBox } from "./selection.js";

const [NARROWEST, WIDEST] = [0.6, 2.2];
const TAGS = 4;

export function tileFor(photo) {
  const shape = Math.min(WIDEST, Math.max(NARROWEST, photo.width / photo.height || 1));
  const name = [photo.name, photo.error].filter(Boolean).join(": ");
  const tile = el("li", { class: "tile", "data-id": photo.id, style: { "--shape": shape } },
    pictureButton(photo, name, () => openPhoto(photo.id), { "data-faulty": Boolean(photo.error) },
      thumbnail(photo), el("span", { class: "tags" })),
    !photo.error && [
      tickBox(photo),
      el("a", {
        class: "corner alike", title: "Similar photos", "aria-label": `Photos similar to ${photo.name}`,
        href: link({ view: "browse", like: photo.id, teach: here().teach }),
      }, icon("similar")),
    ]);
  return withTags(tile, photo);
}

export function withTags(tile, photo) {
  const labels = Object.values(photo.labels)
    .filter((label) => ![NONE, "photo"].includes(label.class))
    .map((label) => [label.class, label.state]);
  const words = photo.subjects.filter(([, state]) => state !== "review").slice(0, TAGS - 1);
  const texts = [...labels, ...words].map(([name, state]) => name + ({ review: "?", confirmed: " ✓" }[state] ?? ""));
  fill($(".tags", tile), photo.error ? photo.name : texts.join(" · "));
  return tile;
}

/** Brings the photo that the viewer showed last into sight. */
export function revealIn(list, id) {
  const picture = $$(".tile", list).find((tile) => Number(tile.dataset.id) === id)?.firstChild;
  picture?.focus({ preventScroll: true });
  picture?.scrollIntoView({ block: "nearest" });
}
