// The library at a glance.

import { ask, latestOnly } from "./api.js";
import { $, NONE, button, classText, counted, el, fill, number, percent } from "./dom.js";
import { chooseFolder, scan } from "./folders.js";
import { runJob } from "./learning.js";
import { onStatus, refreshStatus, status } from "./library.js";
import { askConsent, showFault, showNotes } from "./notices.js";
import { table, tradeoffPlot } from "./plot.js";
import { here, link, term } from "./route.js";
import { meaningOf } from "./words.js";

const NAMED = 10;

const askLatest = latestOnly();
let plotted = null;
let listed = null;

export function show() {
  plotted = listed = null;
  refreshStatus();
  loadDetails();
}

/** Each part is fetched again once the figures that it rests on have changed. */
async function loadDetails() {
  const counts = status.facets.map((facet) => [facet.counts, facet.tightened]);
  try {
    if (listed !== (listed = JSON.stringify([status.errors, status.error_causes]))) {
      const { photos } = status.errors ? await ask("photos", { search: "state:error", order: "path+", limit: NAMED }) : {};
      fill($("#unreadable"), photos && unreadableCard(photos));
    }
    const basis = JSON.stringify([status.max_error, status.model, status.scanning ? null : counts]);
    if (plotted !== (plotted = basis)) {
      const { facets } = await askLatest("tradeoff");
      fill($("#plot"), tradeoffPlot(facets, status.max_error));
    }
  } catch (error) {
    showFault("status", error);
  }
}

const browse = (q) => link({ view: "browse", q });

function render() {
  $("#settings").textContent =
    `Model: ${status.model}. It aims for at most ${percent(status.max_error, 2)} clearly wrong keywords (max_error).`;
  showNotes("status", [
    status.needs_scan && "max_error has changed. The next scan applies it.",
    status.upgraded && !status.scanning && "The upgrade brings new labels, such as subjects. Scan now finds them.",
    status.held > 0 &&
      `An upgrade brought new labels for ${counted(status.held, "photo")}. “photoclass scan --update-keywords” writes them to XMP.`,
    status.unread > 0 && !status.scanning && "A scan was interrupted. Scan now finishes it.",
  ].filter(Boolean));
  if (here().view === "status") loadDetails();
  fill($("#tightened"), status.facets.filter((facet) => facet.tightened).map(tightenedCard));
  fill($("#figures"), [
    ["Photos", status.photos, "#browse"],
    ["To review", status.review, "#queue"],
    ["Pending writes", status.pending, browse("state:pending"), true],
    ["Unreadable", status.errors, browse("state:error"), true],
    ["Offline", status.offline, browse("state:offline"), true],
    ["Blank", status.blank, browse("state:blank")],
  ].map(([name, count, href, isTrouble]) =>
    el("a", { class: isTrouble && count ? "card figure trouble" : "card figure", href },
      el("strong", {}, number(count)), " ", name)));
  fill($("#unwritten"), causesCard("Keywords that could not be written yet", status.pending_causes));
  fill($("#classes"), status.facets.map(facetCard));
  renderRounds();
  $("#scan-now").disabled = !status.folders.length || Boolean(status.scanning);
  fill($("#folders"),
    status.folders.map((folder) => el("p", { class: "row" }, el("code", {}, folder),
      status.offline_folders.includes(folder) && el("span", { class: "tag review" }, "offline"))),
    !status.folders.length && el("p", { class: "quiet" }, "None yet."));
}

const unreadableCard = (photos) =>
  el("div", { class: "card stack" }, el("h2", {}, "Files that could not be read"),
    el("ul", { class: "files" }, photos.map(({ name, folder, error }) =>
      el("li", {}, el("strong", {}, name), `: ${error}`, el("small", {}, folder)))),
    status.errors > photos.length && el("a", { href: browse("state:error") }, `See all ${number(status.errors)}`));

const causesCard = (title, causes) =>
  causes.length > 0 && el("div", { class: "card stack" }, el("h2", {}, title),
    table(["Cause", "Files"], causes.map(([cause, count]) => [cause, number(count)])));

function facetCard(facet) {
  const rows = [...facet.classes, NONE].filter((name) => facet.counts[name]).map((name) => {
    const { accepted, confirmed, review } = facet.counts[name];
    return [el("a", { href: browse(term(facet.name, name)) }, classText(name)), ...[accepted, confirmed, review].map(number)];
  });
  return el("article", { class: "card stack", "aria-label": facet.name },
    el("div", { class: "row" }, el("h2", {}, facet.name), el("span", { class: "quiet" }, meaningOf(facet.name)), facet.provisional &&
      el("span", { class: "tag review", title: "Its threshold is a fixed rule, not a measured bound" }, "provisional")),
    table(["Class", "Accepted", "Confirmed", "To review"], rows),
    el("p", { class: "quiet" }, spotCheckText(facet.spot_check)));
}

function spotCheckText(check) {
  if (!check) return "No spot checks yet. Turn them on in the queue to measure the error on your photos.";
  const [low, high] = check.interval.map((share) => percent(share, 1));
  return `Spot checks: ${number(check.wrong)} of ${number(check.checked)} wrong. ` +
    `The error is ${percent(check.wrong / check.checked, 1)}, with a 95% interval of ${low} to ${high}.`;
}

function tightenedCard({ name: facet, below_threshold: weak, spot_check: check }) {
  const labels = counted(weak, "keyword");
  const takeBack = async () => {
    const text = "They are removed from the photos’ XMP and return to the queue. Your own answers stay.";
    if (!(await askConsent(`Take back ${labels} of ${facet}?`, text, "Yes, take them back"))) return;
    runJob("take-back", { facet }, "Taking back keywords", () => `${counted(weak, "photo")} went back to the queue.`);
  };
  const startAfresh = async () => {
    const text = "The usual threshold returns, and the photos that meet it are tagged. Do this once the model has learnt from the mistakes.";
    if (!(await askConsent(`Forget the spot checks of ${facet}?`, text, "Forget them"))) return;
    runJob("start-afresh", { facet }, "Applying the threshold", () => `The spot checks of ${facet} start afresh.`);
  };
  return el("div", { class: "card stack warning" },
    el("h2", {}, `The threshold of ${facet} was tightened`),
    el("p", {}, `${spotCheckText(check)} That is clearly above max_error, so new photos need more of the vote. `,
      weak > 0 && `${labels} written earlier would not pass now.`),
    el("div", { class: "row" },
      weak > 0 && button(`Take back ${labels}…`, takeBack, { class: "primary" }),
      button("Start the checks afresh…", startAfresh)));
}

function renderRounds() {
  $("#roll-back").disabled = !status.learnt;
  const when = (round) => new Date(round.finished.replace(" ", "T")).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  fill($("#rounds"), status.rounds.length
    ? table(["Round", "Answers", "Cleared", "Keywords"], status.rounds.map((round) => [
      [el("strong", {}, round.facet), ` · ${when(round)}`, el("small", {}, round.note)],
      number(round.answers),
      round.adopted ? number(round.cleared) : "not used",
      `+${number(round.added)} −${number(round.removed)}`,
    ]))
    : el("p", { class: "quiet" },
      "Nothing has been learnt yet. A new model is used only if it does better on answers held out."));
}

$("#roll-back").onclick = async () => {
  const text = "The model from before it returns, and keywords follow. Your answers stay, and are not learnt again until you ask.";
  if (!(await askConsent("Roll back the last round of learning?", text, "Roll back"))) return;
  runJob("roll-back", {}, "Rolling back", ({ rounds }) => `Rolled back ${rounds.map((round) => round.facet).join(" and ")}.`);
};
$("#add-folder").onclick = chooseFolder;
$("#scan-now").onclick = () => scan();
onStatus(render);
