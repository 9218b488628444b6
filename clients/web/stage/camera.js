// Where an image lies on the stage. Lengths are CSS pixels.
import { clamp } from "../dom.js";

/** @typedef {{width: number, height: number}} Size */

const MOST_ZOOM = 64;
const MOST_FITTED_ZOOM = 8;
const MARGIN = 0.04;

export class Camera {
  /** @type {Size} */
  stage = { width: 1, height: 1 };
  /** @type {Size} */
  image = { width: 1, height: 1 };
  /** @type {number | undefined} undefined while the image is fitted */
  #zoom;
  /** The point in the middle of the stage, as shares of the image's sides. */
  #center = { x: 0.5, y: 0.5 };

  get isFitted() {
    return this.#zoom === undefined;
  }

  get zoom() {
    return this.#zoom ?? this.#fittedZoom();
  }

  /** The image's place and size on the stage. */
  get frame() {
    const width = this.image.width * this.zoom, height = this.image.height * this.zoom;
    const x = Math.round(this.stage.width / 2 - this.#center.x * width);
    const y = Math.round(this.stage.height / 2 - this.#center.y * height);
    return { x, y, width, height };
  }

  fit() {
    this.#zoom = undefined;
    this.#center = { x: 0.5, y: 0.5 };
  }

  /**
   * The point under (x, y) stays there.
   * @param {number} zoom
   * @param {number} x
   * @param {number} y
   */
  zoomTo(zoom, x = this.stage.width / 2, y = this.stage.height / 2) {
    const before = this.zoom;
    this.#zoom = clamp(zoom, Math.min(this.#fittedZoom(), 1), MOST_ZOOM);
    const growth = this.#zoom / before - 1;
    this.pan((this.stage.width / 2 - x) * growth, (this.stage.height / 2 - y) * growth);
  }

  /**
   * A side that the stage holds whole stays centered, and another keeps covering it.
   * @param {number} dx
   * @param {number} dy
   */
  pan(dx, dy) {
    const { width, height } = this.frame;
    const marginX = Math.min(this.stage.width / width, 1) / 2;
    const marginY = Math.min(this.stage.height / height, 1) / 2;
    this.#center.x = clamp(this.#center.x - dx / width, marginX, 1 - marginX);
    this.#center.y = clamp(this.#center.y - dy / height, marginY, 1 - marginY);
  }

  #fittedZoom() {
    const { stage, image } = this;
    const room = Math.min(stage.width / image.width, stage.height / image.height);
    return Math.min(room * (1 - MARGIN), MOST_FITTED_ZOOM);
  }
}
