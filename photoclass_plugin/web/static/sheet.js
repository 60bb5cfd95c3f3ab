// What Grid and Suggestions share: a screenful of photos that is answered at once.

import { $, counted, fill } from "./dom.js";
import { rove } from "./keys.js";
import { answer, remember } from "./outbox.js";
import { Gate, unlessTypingOn } from "./slips.js";
import { revealIn } from "./tiles.js";

const TILE = { width: 176, height: 170, most: 8 };

/**
 * A tile has its `photos`, its `node`, the `frame` of its picture, and a `label`: null to skip it.
 * `reload` fetches the next screenful, without what is `skipped`.
 */
export class Sheet {
  tiles = [];
  skipped = [];

  constructor(root, reload) {
    Object.assign(this, { root, reload, list: $(".sheet-tiles", root), gate: new Gate(root) });
    this.album = {
      photos: () => this.tiles.map((tile) => tile.photos[0]),
      reveal: (id) => revealIn(this.list, id),
    };
    this.list.addEventListener("focusin", () => rove(this.list));
    $(".skip", root).onclick = () => this.skip();
    $(".confirm", root).onclick = () => this.confirm();
  }

  clear() {
    this.tiles = [];
    this.gate.close();
  }

  /** As many tiles as show without scrolling. */
  fit() {
    this.root.hidden = false;
    const fitting = (room, size) =>
      Math.min(TILE.most, Math.max(room < 1.4 * size ? 1 : 2, Math.floor(room / size)));
    const columns = fitting(this.list.clientWidth, TILE.width);
    const rows = fitting(this.list.clientHeight, TILE.height);
    this.list.style.gridTemplate = `repeat(${rows}, minmax(0, 1fr)) / repeat(${columns}, minmax(0, 1fr))`;
    return columns * rows;
  }

  /** Resolves once the pictures are there. A tile whose picture is not is handed to `onUnseen`. */
  async lay(tiles, onUnseen) {
    this.tiles = tiles;
    this.root.hidden = !tiles.length;
    fill(this.list, tiles.map((tile) => tile.node));
    rove(this.list);
    const seen = Promise.all(tiles.map(async (tile) => (await tile.frame.loaded) || onUnseen(tile)));
    this.gate.openAfter(seen);
    await seen;
  }

  get answered() {
    return this.tiles.filter((tile) => tile.label);
  }

  confirmByKey() {
    const { tiles } = this;
    if (this.gate.isOpen) unlessTypingOn(() => tiles === this.tiles && this.confirm());
  }

  confirm() {
    if (!this.gate.isOpen) return;
    const { answered } = this;
    if (!answered.length) return this.skip();
    const photos = {};
    for (const tile of answered) (photos[tile.label] ??= []).push(...idsOf([tile]));
    const restore = this.#setAside(this.tiles.filter((tile) => !tile.label));
    answer(photos, `the answers for ${counted(idsOf(answered).length, "photo")}`, { restore });
    this.reload();
  }

  skip() {
    if (!this.tiles.length) return;
    remember({ what: `skipping ${counted(idsOf(this.tiles).length, "photo")}`, restore: this.#setAside(this.tiles) });
    this.reload();
  }

  /** Returns the way back. */
  #setAside(some) {
    const { onReturn } = this;
    this.skipped.push(...some);
    return () => {
      this.skipped = this.skipped.filter((tile) => !some.includes(tile));
      this.gate.close();
      onReturn?.();
      return false;
    };
  }
}

export const idsOf = (tiles) => tiles.flatMap((tile) => tile.photos.map((photo) => photo.id));
