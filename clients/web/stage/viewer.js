// The stage: an image before and after its steps.
import { byId, chosen, typedById } from "../dom.js";
import { Camera } from "./camera.js";
import { watchGestures } from "./gestures.js";
import { contextOf, pixelAt } from "./pixels.js";
import { Wipe } from "./wipe.js";

/** From this zoom on, pixels are drawn as squares. */
const SQUARES_FROM = 2;

/** @param {ImageBitmap} bitmap */
function sizeText({ width, height }) {
  return `${width} × ${height}`;
}

export class Viewer {
  /** @type {ImageBitmap | undefined} */
  #before;
  /** @type {ImageBitmap | undefined} */
  #after;
  /** @type {ImageBitmap | undefined} the original in the result's geometry, for the wipe */
  #framed;
  #canvas = typedById("canvas", HTMLCanvasElement);
  #camera = new Camera();
  #wipe = new Wipe(() => this.#draw());

  constructor() {
    const readout = byId("pixel");
    watchGestures(this.#canvas, this.#camera, () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
    byId("view").addEventListener("change", () => this.#draw());
    this.#canvas.addEventListener("pointerleave", () => readout.hidden = true);
    this.#canvas.addEventListener("pointermove", (event) => {
      readout.textContent = this.#describe(event.offsetX, event.offsetY);
      readout.hidden = !readout.textContent;
    });
  }

  /**
   * Begins with another image, or none. The viewer closes the bitmaps that it is given.
   * @param {ImageBitmap} [bitmap]
   */
  setBefore(bitmap) {
    this.#before?.close();
    this.#before = bitmap;
    byId("welcome").hidden = Boolean(bitmap);
    byId("stage").hidden = byId("toolbar").hidden = !bitmap;
    this.#camera.fit();
    this.setFramed();
    this.setAfter();
  }

  /**
   * Another plane of the same volume, which keeps the zoom.
   * @param {ImageBitmap} bitmap
   */
  replaceBefore(bitmap) {
    this.#before?.close();
    this.#before = bitmap;
  }

  /**
   * Takes effect with the next `setAfter`.
   * @param {ImageBitmap} [bitmap]
   */
  setFramed(bitmap) {
    this.#framed?.close();
    this.#framed = bitmap;
  }

  /** What is shown as before: all of the original when it is shown alone. */
  get #left() {
    return chosen(byId("view")) === "both" && this.#framed || this.#before;
  }

  /** @param {ImageBitmap} [bitmap] */
  setAfter(bitmap) {
    this.#after?.close();
    this.#after = bitmap;
    const sizes = [this.#before, bitmap].flatMap((each) => each ? sizeText(each) : []);
    byId("sizes").textContent = [...new Set(sizes)].join(" → ");
    this.#draw();
  }

  /** @param {"before" | "both" | "after"} view */
  setView(view) {
    for (const radio of byId("view").querySelectorAll("input")) {
      radio.checked = radio.value === view;
    }
    this.#draw();
  }

  /** The x at which before gives way to after. */
  get #divide() {
    const view = this.#after ? chosen(byId("view")) : "before";
    const share = { before: 1, after: 0 }[view] ?? this.#wipe.share;
    return Math.round(share * this.#camera.stage.width);
  }

  /**
   * Where a bitmap lies: within the result's frame, so that a resized one lines up with it.
   * @param {ImageBitmap} bitmap
   */
  #place(bitmap) {
    const { x, y, width, height } = this.#camera.frame;
    const zoom = Math.min(width / bitmap.width, height / bitmap.height);
    return {
      x: x + (width - zoom * bitmap.width) / 2,
      y: y + (height - zoom * bitmap.height) / 2,
      zoom,
    };
  }

  /**
   * @param {number} stageX
   * @param {number} stageY
   */
  #describe(stageX, stageY) {
    const bitmap = stageX < this.#divide ? this.#left : this.#after;
    if (!bitmap) return "";
    const place = this.#place(bitmap);
    const x = Math.floor((stageX - place.x) / place.zoom);
    const y = Math.floor((stageY - place.y) / place.zoom);
    if (x < 0 || y < 0 || x >= bitmap.width || y >= bitmap.height) return "";
    const [red, green, blue, alpha] = pixelAt(bitmap, x, y);
    return `${x}, ${y} · RGB ${red} ${green} ${blue}${alpha < 255 ? ` · alpha ${alpha}` : ""}`;
  }

  /**
   * @param {ImageBitmap} bitmap
   * @param {number} from
   * @param {number} to
   */
  #drawBetween(bitmap, from, to) {
    const context = contextOf(this.#canvas);
    const { x, y, zoom } = this.#place(bitmap);
    context.save();
    context.scale(devicePixelRatio, devicePixelRatio);
    context.beginPath();
    context.rect(from, 0, to - from, this.#camera.stage.height);
    context.clip();
    context.imageSmoothingEnabled = zoom < SQUARES_FROM;
    context.imageSmoothingQuality = zoom < 1 ? "high" : "low";
    context.drawImage(bitmap, x, y, zoom * bitmap.width, zoom * bitmap.height);
    context.restore();
  }

  #draw() {
    const canvas = this.#canvas, camera = this.#camera;
    if (!this.#before || !canvas.clientWidth) return;
    camera.stage = { width: canvas.clientWidth, height: canvas.clientHeight };
    camera.image = this.#after ?? this.#before;
    canvas.width = Math.round(camera.stage.width * devicePixelRatio);
    canvas.height = Math.round(camera.stage.height * devicePixelRatio);
    canvas.classList.toggle("zoomed", !camera.isFitted);
    this.#drawBetween(this.#left ?? this.#before, 0, this.#divide);
    if (this.#after) this.#drawBetween(this.#after, this.#divide, camera.stage.width);
    this.#wipe.element.hidden = !this.#after || chosen(byId("view")) !== "both";
    byId("zoom").textContent = `${Math.round(100 * camera.zoom)}%`;
  }
}
