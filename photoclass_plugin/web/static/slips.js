// What keeps a slip of the hand from becoming an answer.

import { $$, dim } from "./dom.js";
import { canSave, onSavingChange } from "./outbox.js";

const LOOK_MS = 350; // Longer than a double tap, and shorter than a look and a decision.
const NEAR = 30;
const TYPING_MS = 600; // Longer than the gap between two letters of a word.

/** Dims the `data-answer` controls in a part of the page until its pictures have been seen. */
export class Gate {
  #root;
  #seen = false;
  #turn = 0;

  constructor(root) {
    this.#root = root;
    onSavingChange(() => this.render());
  }

  get isOpen() {
    return this.#seen && canSave();
  }

  close() {
    this.#seen = false;
    this.#turn += 1;
    this.render();
  }

  /** `shown` resolves to whether there is something to look at. */
  async openAfter(shown) {
    this.close();
    const mine = this.#turn;
    if (!(await shown)) return;
    await new Promise(requestAnimationFrame);
    await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
    this.#seen ||= mine === this.#turn;
    this.render();
  }

  render() {
    for (const control of $$("[data-answer]", this.#root)) dim(control, !this.isOpen);
  }
}

let strayAt = -Infinity;

/** After a letter that means nothing here, the next keys are words meant for some box, and no commands. */
export const isStrayTyping = (event) => event.key.length === 1 && event.timeStamp - strayAt < TYPING_MS;

export function noteStrayKey(event) {
  if (!event.repeat && (/^[\p{L}/]$/u.test(event.key) || isStrayTyping(event))) strayAt = event.timeStamp;
}

/** For a letter that answers a screenful: it may be the first of a word, such as "cat". */
export function unlessTypingOn(action) {
  const waiting = new AbortController();
  const timer = setTimeout(() => {
    waiting.abort();
    action();
  }, LOOK_MS);
  addEventListener("keydown", (event) => {
    if (event.repeat) return;
    clearTimeout(timer);
    waiting.abort();
    noteStrayKey(event);
  }, { capture: true, signal: waiting.signal });
}

let last = { timeStamp: -Infinity };

// The second click of two presses nothing, whatever has come under the pointer by then.
addEventListener("click", (event) => {
  if (!event.detail) return; // From the keyboard.
  // Some touch screens count no clicks.
  const isSecond = event.detail > 1 || (event.timeStamp - last.timeStamp < LOOK_MS &&
    Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < NEAR);
  last = event;
  const control = event.target.closest("button:not([data-repeats])");
  if (!control || !isSecond) return;
  event.preventDefault();
  event.stopPropagation();
}, true);

// A key that is held down presses a button once.
addEventListener("keydown", (event) => {
  const presses = event.key === "Enter" && !event.target.closest("[data-repeats]");
  if (event.repeat && presses) event.preventDefault();
}, true);
