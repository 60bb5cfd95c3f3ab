// The questions of one sitting at the queue, fetched ahead so that the next is always at hand.

import { ask } from "./api.js";
import { settled } from "./outbox.js";

const BATCH = 20;
const LOW = 8;
const QUESTIONS_A_CHECK = 3;

export const askedIn = (question) => question.photos.map((photo) => [photo.id, question.facet]);

export class Questions {
  current = null;
  waiting = 0;
  notes = [];
  error = null;
  #queue = [];
  #checks = [];
  #shown;
  #drawn = new Set();
  #sinceCheck = 0;
  #fetching = false;
  #queueDry = false;
  #checksDry = false;
  #answered = 0;

  /** `current` is a question of the sitting before, which is to stay on screen. */
  constructor(search, withChecks, skipped, current, onChange) {
    Object.assign(this, { search, withChecks, current, onChange });
    this.#shown = [...skipped, ...(current ? [current] : [])].flatMap(askedIn);
    if (current?.isCheck) this.#drawn.add(String(askedIn(current)));
    this.#refill();
  }

  get loading() {
    return !this.current && this.#fetching;
  }

  get upcoming() {
    return [...this.#queue.slice(0, 4), ...this.#checks.slice(0, 1)];
  }

  /** Moves on from the current question. `cleared` is the number of labels that it settled. */
  advance(cleared) {
    this.#count(cleared);
    this.#queueDry &&= !cleared; // An answer about the kind may bring up a question of scene.
    this.current = this.#next();
    this.#refill();
    this.onChange();
  }

  putBack(question, cleared) {
    this.#count(-cleared);
    const isSame = (other) => String(askedIn(other)) === String(askedIn(question));
    if (this.current && !isSame(this.current)) (this.current.isCheck ? this.#checks : this.#queue).unshift(this.current);
    // Questions that the withdrawn answer brought up no longer stand.
    const ids = new Set(question.photos.map((photo) => photo.id));
    const stands = ([id, facet]) => !cleared || !ids.has(id) || facet === question.facet;
    const fallen = this.#queue.filter((other) => !askedIn(other).every(stands));
    const freed = new Set(fallen.flatMap(askedIn).map(String));
    this.#queue = this.#queue.filter((other) => !fallen.includes(other) && !isSame(other));
    this.#shown = this.#shown.filter((asked) => !freed.has(String(asked))).concat(askedIn(question));
    this.current = question;
    this.onChange();
  }

  #count(cleared) {
    this.waiting -= cleared;
    this.#answered += cleared;
  }

  #next() {
    const due = this.#sinceCheck >= QUESTIONS_A_CHECK || !this.#queue.length;
    const check = due && this.#checks.shift();
    this.#sinceCheck = check ? 0 : this.#sinceCheck + 1;
    return check || this.#queue.shift();
  }

  async #refill() {
    const wantsQueue = this.#queue.length < LOW && !this.#queueDry;
    const wantsChecks = this.withChecks && this.#checks.length < 2 && !this.#checksDry;
    if (this.#fetching || !(wantsQueue || wantsChecks)) return;
    this.#fetching = true;
    try {
      if (wantsQueue) await this.#fetchQuestions();
      if (wantsChecks) await this.#fetchChecks();
      this.error = null;
    } catch (error) {
      this.error = error;
    }
    this.#fetching = false;
    this.current ??= this.#next();
    if (!this.error && !this.current) this.#refill();
    this.onChange();
  }

  async #fetchQuestions() {
    const answered = this.#answered;
    await settled();
    const found = await ask("queue", { search: this.search, limit: BATCH, shown: this.#shown });
    this.#queue.push(...found.questions);
    this.#shown.push(...found.questions.flatMap(askedIn));
    this.#queueDry = found.questions.length < BATCH && answered === this.#answered;
    this.waiting = found.waiting - (this.#answered - answered);
    this.notes = found.notes;
  }

  async #fetchChecks() {
    const { questions } = await ask("draw", { limit: BATCH });
    const fresh = questions.filter((question) => !this.#drawn.has(String(askedIn(question))));
    for (const question of fresh) this.#drawn.add(String(askedIn(question)));
    this.#checks.push(...fresh.map((question) => ({ ...question, isCheck: true })));
    this.#checksDry = !fresh.length;
  }
}
