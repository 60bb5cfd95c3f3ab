// Taking photos out of the page: their paths, a list of them, or the files.

import { ask, newKey } from "./api.js";
import { $, counted, el } from "./dom.js";
import { notify, warn } from "./notices.js";

export async function copyPaths(ids) {
  const reply = await ask("paths", { ids }).catch((error) => warn(error.message));
  if (!reply) return;
  const { text } = reply;
  try {
    await navigator.clipboard.writeText(text);
    notify(`Copied ${counted(ids.length, "path")}.`);
  } catch {
    // Over plain HTTP from another computer, a page may not write to the clipboard.
    $("#by-hand textarea").value = text;
    $("#by-hand").showModal();
    $("#by-hand textarea").select();
  }
}

/** `what` is "list" or "files". */
export async function download(ids, what) {
  const key = newKey();
  try {
    await ask("downloads", { key, ids, what });
    fetchDownload(key, what);
  } catch (error) {
    warn(error.message);
  }
}

export const fetchDownload = (key, what) => el("a", { href: `api/downloads/${key}/${what}`, download: true }).click();
