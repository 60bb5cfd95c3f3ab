// Photos on screen.

import { ask } from "./api.js";
import { el, icon } from "./dom.js";

const pathOf = (photo, size) => `photos/${photo.id}/${size}?v=${photo.checksum}`;

/** A frame that holds the photo, or why it cannot be shown. `loaded` resolves to which. */
export function frame(photo, size) {
  const node = emptyFrame();
  node.loaded = loadInto(node, photo, size);
  return node;
}

export const emptyFrame = () => el("span", { class: "frame" });

export async function loadInto(node, photo, size) {
  const fail = (reason) => {
    node.replaceChildren(el("span", { class: "missing" }, icon("photo"), reason));
    return false;
  };
  if (photo.error) return fail(photo.error);
  // A camera's own preview fills a tile on an ordinary screen, and needs no decoding.
  if (size === "small" && devicePixelRatio <= 1) size = "tiny";
  const image = el("img", { src: `api/${pathOf(photo, size)}`, alt: photo.name, draggable: "false" });
  node.append(image);
  return new Promise((resolve) => {
    image.onload = () => {
      image.decode().catch(() => {}); // Ahead of need, so that showing it takes one frame.
      resolve(true);
    };
    image.onerror = () => {
      resolve(fail("The photo cannot be shown."));
      ask(pathOf(photo, size)).catch((error) => error instanceof SyntaxError || fail(error.message));
    };
  });
}

/** Each photo object is fetched and decoded once, however often this is called. */
export const largeFrame = (photo) => (photo.frame ??= frame(photo, "large"));

export const placeOf = (photo) => [photo.taken?.slice(0, 16), photo.folder].filter(Boolean).join(" · ");
