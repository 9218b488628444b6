// The handle that divides the stage into before and after.
import { byId, clamp } from "../dom.js";

/** @type {Record<string, number | undefined>} */
const KEY_MOVES = { ArrowLeft: -0.02, ArrowRight: 0.02, Home: -1, End: 1 };

export class Wipe {
  /** Of the stage's width, that shows the image as it was. */
  share = 0.5;
  element = byId("wipe");

  /** @param {() => void} moved */
  constructor(moved) {
    const { element } = this;
    element.addEventListener("pointerdown", (event) => element.setPointerCapture(event.pointerId));
    element.addEventListener("pointermove", (event) => {
      if (!element.hasPointerCapture(event.pointerId)) return;
      const stage = byId("stage").getBoundingClientRect();
      this.#moveTo((event.clientX - stage.left) / stage.width);
      moved();
    });
    element.addEventListener("keydown", (event) => {
      const move = KEY_MOVES[event.key];
      if (!move) return;
      event.preventDefault();
      this.#moveTo(this.share + move);
      moved();
    });
    this.#moveTo(this.share);
  }

  /** @param {number} share */
  #moveTo(share) {
    this.share = clamp(share, 0, 1);
    this.element.style.left = `${100 * this.share}%`;
    this.element.ariaValueNow = String(Math.round(100 * this.share));
  }
}
