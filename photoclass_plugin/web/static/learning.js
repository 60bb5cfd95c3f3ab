// Rounds of learning, and the other jobs that act on the whole library.

import { perform } from "./api.js";
import { $$, counted, dim } from "./dom.js";
import { reportUpheaval } from "./library.js";
import { notify, showProgress, warn } from "./notices.js";
import { settled } from "./outbox.js";

let busy = false;

/** Runs after the answers given so far are saved. `describe` turns the reply into a notice. */
export async function runJob(path, request, task, describe) {
  if (busy) return;
  setBusy(true);
  showProgress({ task });
  try {
    await settled();
    const reply = await perform(path, request, (step) => showProgress(step && { task, ...step }));
    notify(describe(reply));
    warn(reply.warning);
  } catch (error) {
    warn(error.message);
  }
  showProgress(null);
  setBusy(false);
  await reportUpheaval({ background: true });
}

function setBusy(now) {
  busy = now;
  for (const control of $$("[data-learn]")) dim(control, now);
}

export const effectOf = (cleared) =>
  cleared < 0
    ? `sent ${counted(-cleared, "photo")} back to review`
    : `cleared ${counted(cleared, "photo")} from the queue`;

const keywordsOf = (added, removed) => `added ${counted(added, "keyword")} and removed ${removed}`;

function outcomeOf({ facet, adopted, answers, cleared, added, removed, note }) {
  if (!adopted) return `No change to ${facet}. ${note}`;
  const effect = cleared ? `, which ${effectOf(cleared)}` : "";
  return `Learnt ${facet} from ${answers ? counted(answers, "answer") : "its words"}${effect}. It ${keywordsOf(added, removed)}.`;
}

export const learn = () =>
  runJob("learn", {}, "Learning", ({ rounds }) =>
    rounds.map(outcomeOf).join("\n") || "There is nothing to learn from yet. Give some answers first.");

document.addEventListener("click", (event) => event.target.closest("[data-learn]") && learn());
