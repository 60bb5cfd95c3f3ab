// Choosing a folder, and scanning.

import { latestOnly, newKey, perform } from "./api.js";
import { $, $$, button, counted, dim, el, fill, icon, isDim } from "./dom.js";
import { onStatus, refreshStatus, reportUpheaval, status } from "./library.js";
import { askConsent, notify, renderProgress, warn } from "./notices.js";

const WRITES = {
  sidecar: "photoclass will put keywords for your photo program in a small .xmp file beside each.",
  embedded: "photoclass will put keywords for your photo program inside the files.",
  false: "photoclass will write no file there.",
};

const dialog = $("#chooser");
const form = $("form", dialog);
const askLatest = latestOnly();
let shown = null;
let counting = null;

export function chooseFolder() {
  dialog.showModal();
  look(null);
}

const showFault = (text) => Object.assign($(".note", dialog), { hidden: !text, textContent: text });

/** Resolves to whether the folder is there, and may be chosen. */
async function look(folder) {
  counting = null;
  try {
    shown = await askLatest("folders", { folder });
  } catch (error) {
    showFault(error.message);
    return false;
  }
  const isOutOfReach = !shown.folder && !shown.inside.length;
  showFault(isOutOfReach && "The first folder is chosen on the computer that photoclass runs on. Run “photoclass scan FOLDER” there.");
  form.path.value = shown.folder?.path ?? "";
  dim($("#parent-folder"), !shown.folder);
  dim($("#use-folder"), isOutOfReach);
  fill($("#subfolders"), shown.inside.map(({ id, name, path }) =>
    el("li", {}, button([icon("folder"), shown.folder ? name : path], () => look(id), { class: "plain" }))));
  return true;
}

/** A path that was pasted may have quotes round it. */
const lookAtTyped = () => look(encodeURIComponent(form.path.value.trim().replace(/^(["'])(.*)\1$/, "$2")));

async function useFolder() {
  if (counting || isDim($("#use-folder"))) return;
  if (form.path.value !== shown?.folder?.path && !(await lookAtTyped())) return;
  const [{ id, path }, key] = [shown.folder, (counting = newKey())];
  const isWanted = () => counting === key && dialog.open;
  const showCount = (step) => renderProgress($("#counting"), isWanted() && step);
  const reply = await perform("count-files", { key, folder: id }, showCount, isWanted)
    .catch((error) => void showFault(error.message));
  if (!isWanted()) return;
  counting = null;
  if (!reply) return;
  if (!reply.count) return showFault("There are no photos in this folder, or in those inside it.");
  const photos = counted(reply.count, "photo");
  const text = `They are in ${path} and the folders inside it. ${WRITES[status.xmp]} It moves and deletes nothing.`;
  if (!(await askConsent(`Tag ${photos}?`, text, `Tag ${photos}`))) return;
  dialog.close();
  scan(key);
}

/** `chosen` is the key under which a folder was counted. Without one, all known folders are scanned. */
export async function scan(chosen = null) {
  try {
    const reply = await perform("scan", { counted: chosen }, () => status.scanning || refreshStatus());
    const failed = reply.unreadable ? ` ${counted(reply.unreadable, "file")} could not be read: see Status.` : "";
    notify(`The scan is done: ${counted(reply.classified, "new or changed photo")}.${failed}`);
    warn(reply.warning);
  } catch (error) {
    warn(error.message);
  }
  reportUpheaval({ background: true });
}

form.onsubmit = (event) => {
  event.preventDefault();
  lookAtTyped();
};
$("#parent-folder").onclick = () => shown?.folder && look(shown.parent?.id ?? null);
$("#use-folder").onclick = useFolder;
onStatus(() => $$(".scan").forEach((place) => renderProgress(place, status.scanning)));
