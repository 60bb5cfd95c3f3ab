// Ways of telling the owner something.

import { $, button, el, fill, icon, number } from "./dom.js";

const SHOWN_MS = 7000;

/**
 * Replaces the last notice. A warning stays until it is closed. `action` is a button.
 * Returns the way to close it.
 */
export function notify(text, { warning = false, action = null } = {}) {
  const close = () => notice.remove();
  const notice = el("div", { class: warning ? "notice warning" : "notice" },
    el("p", {}, text), action,
    button(icon("close"), close, { class: "plain square", "aria-label": "Dismiss" }));
  $(warning ? "#notices .warning" : "#notices .notice:not(.warning)")?.remove();
  $("#notices").append(notice);
  if (!warning) setTimeout(close, action ? 2 * SHOWN_MS : SHOWN_MS);
  return close;
}

export const warn = (text) => text && notify(text, { warning: true });

/** For screen readers alone. */
export function speak(text) {
  $("#spoken").textContent = text;
}

export function showNotes(view, notes) {
  fill($(`#${view}-notes`), notes.map((note) => el("p", { class: "note" }, note)));
}

export function showFault(view, error, ...remedies) {
  fill($(`#${view}-notes`), el("p", { class: "note bad" }, error.message, " ", remedies));
}

export function showEmpty(place, symbol, title, text, ...actions) {
  fill(place, icon(symbol), el("h2", {}, title), el("p", { class: "quiet" }, text),
    el("div", { class: "row" }, actions));
  place.hidden = false;
  speak(title);
}

/** Fills a part of the page that has a paragraph and a progress bar, or hides it. */
export function renderProgress(place, progress) {
  place.hidden = !progress;
  if (!progress) return;
  const { task = "Working", done, total } = progress;
  const amount = total ? `: ${number(done)} of ${number(total)}` : done ? `: ${number(done)}` : "…";
  $("p", place).textContent = task + amount;
  if (total) $("progress", place).value = done / total;
  else $("progress", place).removeAttribute("value");
}

export const showProgress = (progress) => renderProgress($("#working"), progress);

/** Resolves to whether the owner said yes. */
export function askConsent(title, text, yes) {
  const dialog = $("#consent");
  $("#consent-title").textContent = title;
  $("#consent-text").textContent = text;
  $("#agree").textContent = yes;
  $("#agree").onclick = () => dialog.close("yes");
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/** Asks for a name. If `use` throws, the reason is shown and the name can be corrected. */
export function askName(title, old, yes, use) {
  const [dialog, form] = [$("#naming"), $("#naming form")];
  $("h2", dialog).textContent = title;
  $(".primary", dialog).textContent = yes;
  $(".note", dialog).hidden = true;
  form.given.value = old;
  const submit = async (event) => {
    event.preventDefault();
    try {
      await use(form.given.value.trim());
      if (form.onsubmit === submit) dialog.close();
    } catch (error) {
      Object.assign($(".note", dialog), { hidden: false, textContent: error.message });
    }
  };
  form.onsubmit = submit;
  dialog.showModal();
  form.given.select();
}
