// Answers go to the server in the background, one at a time and in order, and can be undone.
// One that fails holds up the rest, and no more are taken until it is tried again or dropped.

import { newKey, perform } from "./api.js";
import { $, button, counted, dim, sum } from "./dom.js";
import { isLost, onLost, refreshStatusIn, reportUpheaval } from "./library.js";
import { notify, showProgress, warn } from "./notices.js";

const MOST_UNSAVED = 4; // A server that hangs is noticed no other way.

const history = [];
const listeners = [];
let undone = [];
let unsaved = 0;
let isStuck = false;
let last = Promise.resolve();
let closeOffer = null; // A notice's button is about one step, and goes with the next.

export let changesMade = 0;
export const canSave = () => !isStuck && !isLost && unsaved < MOST_UNSAVED;
export const onSavingChange = (listener) => listeners.push(listener);

/** Resolves once everything sent so far is saved or dropped. */
export const settled = () => last;

/** Labels exactly these photos: `photos` has their ids by label. */
export const answer = (photos, what, { restore, told } = {}) =>
  send("answer", { photos }, what, restore).then((reply) => tell(reply, told));

export const check = (request, what, restore) => send("check", request, what, restore).then(tell);

/** Says what an answer left out, after whatever `told` makes of the number labelled. */
function tell(reply, told) {
  if (!reply) return;
  const copies = sum(Object.values(reply.copies).map((ids) => ids.length));
  const text = [
    told?.(reply.count),
    reply.inapplicable && `Left out ${counted(reply.inapplicable, "graphic or page", "graphics or pages")}: only a photo has a scene.`,
    copies && `${counted(copies, "identical copy elsewhere was", "identical copies elsewhere were")} left unchanged.`,
  ].filter(Boolean).join(" ");
  const alsoCopies = async () => {
    if (!canSave()) return;
    await answer(reply.copies, `labelling ${counted(copies, "copy", "copies")}`,
      { told: (count) => `Labelled ${counted(count, "copy", "copies")}.` });
    reportUpheaval();
  };
  if (copies) offer(text, "Label those too", alsoCopies);
  else if (text) notify(text);
}

function offer(text, name, act) {
  closeOffer = notify(text, { action: button(name, act) });
}

/**
 * Resolves to the server's reply, or to null if the change was dropped.
 * `restore` puts the screen back, and returns true if nothing then needs to be loaded again.
 */
function send(path, request, what, restore = () => false) {
  const entry = { key: newKey(), path, request, what, restore };
  changesMade += 1;
  remember(entry);
  return enqueue(async () => {
    const reply = await deliver(path, { ...request, key: entry.key }, what);
    entry.dropped = !reply;
    if (!reply && history.includes(entry)) {
      history.splice(history.indexOf(entry), 1);
      if (!restore()) reportUpheaval();
    }
    return reply;
  });
}

/** Also for steps that the server never hears of, such as a skip. */
export function remember(entry) {
  closeOffer?.();
  history.push(entry);
  undone = [];
  render();
}

export async function undo() {
  const entry = history.pop();
  if (!entry) return;
  closeOffer?.();
  const restored = entry.restore();
  if (entry.key) undone.push(entry);
  render();
  const request = { key: newKey(), entry: entry.key };
  const withdraw = () => (entry.dropped ? {} : deliver("undo", request, `undoing ${entry.what}`));
  const reply = entry.key ? await enqueue(withdraw) : {};
  if (reply) {
    const text = [`Undone: ${entry.what}.`, ...(reply.notes ?? [])].join(" ");
    if (entry === undone.at(-1)) offer(text, "Redo", redo);
    else notify(text);
  }
  if (!restored || !reply || reply.notes?.length) reportUpheaval();
}

export async function redo() {
  if (!undone.length || !canSave()) return;
  const [{ path, request, what }, rest] = [undone.at(-1), undone.slice(0, -1)];
  const saved = send(path, request, what);
  undone = rest;
  if (await saved) notify(`Redone: ${what}.`);
  reportUpheaval();
}

function enqueue(task) {
  unsaved += 1;
  render();
  last = last.then(task).finally(() => {
    unsaved -= 1;
    render();
    refreshStatusIn(200);
  });
  return last;
}

async function deliver(path, request, what) {
  for (;;) {
    try {
      const reply = await perform(path, request, showProgress);
      warn(reply.warning);
      return reply;
    } catch (error) {
      if (!(await wantsRetry(`Not saved: ${what}. ${error.message}`))) return null;
    }
  }
}

async function wantsRetry(text) {
  $("#unsaved p").textContent = `${text} No more answers are taken meanwhile.`;
  isStuck = true;
  render();
  const again = await new Promise((resolve) => {
    $("#retry").onclick = () => resolve(true);
    $("#discard").onclick = () => resolve(false);
  });
  isStuck = false;
  render();
  return again;
}

function render() {
  $("#unsaved").hidden = !isStuck;
  const waiting = isStuck ? `${counted(unsaved, "change")} not saved` : "Saving…";
  $("#saving").textContent = unsaved ? waiting : history.some((entry) => entry.key) ? "Saved" : "";
  dim($("#undo"), !history.length);
  $("#undo").title = history.length ? `Undo ${history.at(-1).what}` : "";
  for (const listener of listeners) listener();
}

$("#undo").onclick = undo;
onLost(render);
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
