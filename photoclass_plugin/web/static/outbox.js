// Answers go to the server in the background, one at a time and in order, and can be undone.
// One that fails holds up the rest until the owner tries it again or drops it.

import { newKey, perform } from "./api.js";
import { $, counted, dim } from "./dom.js";
import { refreshStatusIn, reportUpheaval } from "./library.js";
import { notify, showProgress, warn } from "./notices.js";

const history = [];
let unsaved = 0;
let last = Promise.resolve();

/** Resolves once everything sent so far is saved or dropped. */
export const settled = () => last;

/**
 * Resolves to the server's reply, or to null if the change was dropped.
 * `restore` puts the screen back, and returns true if nothing then needs to be loaded again.
 */
export function send(path, request, what, restore = () => false) {
  const entry = { key: newKey(), what, restore };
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
  history.push(entry);
  render();
}

export async function undo() {
  const entry = history.pop();
  if (!entry) return;
  const restored = entry.restore();
  render();
  const request = { key: newKey(), entry: entry.key };
  const withdraw = () => entry.dropped || deliver("undo", request, `undoing ${entry.what}`);
  const undone = !entry.key || (await enqueue(withdraw));
  if (undone) notify(`Undone: ${entry.what}.`);
  if (!restored || !undone) reportUpheaval();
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
  const banner = $("#unsaved");
  banner.hidden = false;
  $("p", banner).textContent = text;
  $("#viewer").close(); // It would cover the banner.
  render();
  const again = await new Promise((resolve) => {
    $("#retry").onclick = () => resolve(true);
    $("#discard").onclick = () => resolve(false);
  });
  banner.hidden = true;
  return again;
}

function render() {
  const stuck = !$("#unsaved").hidden;
  const waiting = stuck ? `${counted(unsaved, "change")} not saved` : "Saving…";
  $("#saving").textContent = unsaved ? waiting : history.some((entry) => entry.key) ? "Saved" : "";
  dim($("#undo"), !history.length);
  $("#undo").title = history.length ? `Undo ${history.at(-1).what}` : "";
}

$("#undo").onclick = undo;
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
