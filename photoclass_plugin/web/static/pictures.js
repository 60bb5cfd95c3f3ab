// Photos on screen.

import { ask } from "./api.js";
import { $, button, el, icon } from "./dom.js";

const SHARP = 300; // A quick thumbnail with a shorter long side is a camera's preview.
const AT_ONCE = [6, 2, 2]; // Loads under way before one in sight, a sharper one, or one nearby.

const pathOf = (photo, size) => `photos/${photo.id}/${size}?v=${photo.checksum}`;
export const originalOf = (photo) => `api/photos/${photo.id}/original`;
export const isVideo = (photo) => photo.duration != null;

const nearby = new Set();
const steps = new WeakMap(); // By frame, its next load.
let loading = 0;

const watcher = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) nearby[isIntersecting ? "add" : "delete"](target);
  loadMore();
}, { rootMargin: "500px" });

/** Every picture in sight is there before any is sharpened, or fetched ahead. */
function loadMore() {
  const rankOf = (node) => {
    const { top, bottom } = node.getBoundingClientRect();
    return bottom <= 0 || top >= innerHeight ? 2 : Number(node.hasChildNodes());
  };
  const due = [...nearby].filter((node) => node.isConnected && steps.has(node));
  for (const [rank, node] of due.map((node) => [rankOf(node), node]).sort(([a], [b]) => a - b)) {
    if (loading >= AT_ONCE[rank]) return;
    const step = steps.get(node);
    steps.delete(node);
    loading += 1;
    step().then(() => {
      loading -= 1;
      if (!steps.has(node)) forget(node);
      loadMore();
    });
  }
}

function forget(node) {
  watcher.unobserve(node);
  nearby.delete(node);
}

/** A frame that loads the photo as it nears the screen. `loaded` resolves to whether it shows. */
export function thumbnail(photo) {
  const node = el("span", { class: "frame" });
  node.loaded = new Promise((resolve) => {
    steps.set(node, async () => {
      const image = await loadInto(node, photo, "quick");
      resolve(Boolean(image));
      const side = image && Math.max(image.naturalWidth, image.naturalHeight);
      if (image && side < SHARP) steps.set(node, () => sharpen(image, photo));
    });
  });
  watcher.observe(node);
  return node;
}

async function sharpen(image, photo) {
  const sharp = imageOf(photo, "small");
  await sharp.decode().then(() => image.replaceWith(sharp), () => {});
}

export const preload = (photo) => imageOf(photo, "quick");

/** Each photo object is fetched and decoded once, however often this is called. */
export function largeFrame(photo) {
  if (photo.frame) return photo.frame;
  const node = (photo.frame = el("span", { class: "frame" }));
  node.loaded = loadInto(node, photo, "large").then((image) => {
    if (image && isVideo(photo)) {
      node.append(button(icon("play"), () => play(node, photo), { class: "play", "aria-label": `Play ${photo.name}` }));
    }
    return Boolean(image);
  });
  return node;
}

function play(node, photo) {
  const giveUp = () => {
    video.pause();
    video.replaceWith(el("p", { class: "unplayable", role: "status" }, "This browser cannot play it. ",
      el("a", { href: originalOf(photo), download: true }, "Download the video")));
  };
  const video = el("video", {
    src: originalOf(photo), controls: true, autoplay: true, playsinline: true, "aria-label": photo.name,
    onerror: giveUp,
    onloadedmetadata: () => video.videoWidth || giveUp(), // Only its sound has a known codec.
  });
  $(".play", node).replaceWith(video);
  video.focus();
}

const imageOf = (photo, size) =>
  el("img", { src: `api/${pathOf(photo, size)}`, alt: photo.name, draggable: "false" });

/** Resolves to the image once it is decoded. Otherwise the frame says why there is none. */
async function loadInto(node, photo, size) {
  const fail = (reason) => node.replaceChildren(el("span", { class: "missing" }, icon("photo"), reason));
  if (photo.error) return fail(photo.error);
  const image = imageOf(photo, size);
  await image.decode().catch(() => {});
  if (image.naturalWidth) {
    node.append(image);
    return image;
  }
  fail("The photo cannot be shown.");
  ask(pathOf(photo, size)).catch((error) => error instanceof SyntaxError || fail(error.message));
}

/** A tile's picture. Screen readers get its `name`, and none of what is drawn on it. */
export const pictureButton = (photo, name, onclick, attributes, ...drawn) =>
  button([el("span", { class: "unseen" }, name), el("span", { class: "drawn", "aria-hidden": true }, drawn, lengthBadge(photo))],
    onclick, { class: "picture", title: photo.name, ...attributes });

function lengthBadge(photo) {
  const seconds = Math.max(1, Math.round(photo.duration));
  const text = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  return isVideo(photo) && el("span", { class: "badge length" }, icon("play"), photo.duration > 0 && text);
}

export const placeOf = (photo) => [photo.taken?.slice(0, 16), photo.folder].filter(Boolean).join(" · ");
