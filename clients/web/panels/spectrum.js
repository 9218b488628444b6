// The spectrum of the middle of the result. It is made from the pixels that are already here, so
// that the steps do not run again.
import { request } from "../daemon/api.js";
import { byId, typedById } from "../dom.js";
import { Latest } from "../latest.js";
import { paint, scratch } from "../stage/pixels.js";

const SIDE = 256;
/** While a slider moves, the daemon is left to the results. */
const REST_MS = 200;

const canvas = typedById("spectrum", HTMLCanvasElement);
const note = byId("spectrum-note");
const latest = new Latest((error) => note.textContent = /** @type {Error} */ (error).message);
let timer = 0;

/** @param {ImageBitmap} bitmap */
export function showSpectrum(bitmap) {
  const width = Math.min(bitmap.width, SIDE), height = Math.min(bitmap.height, SIDE);
  const middle = scratch(width, height);
  middle.drawImage(bitmap, (width - bitmap.width) >> 1, (height - bitmap.height) >> 1);
  clearTimeout(timer);
  timer = setTimeout(() =>
    latest.run(async (signal) => {
      const options = { method: "POST", body: await middle.canvas.convertToBlob(), signal };
      const reply = await request("v1/run/flatten/gray/window/fft", options);
      await paint(canvas, await reply.blob(), signal);
      note.textContent = `Log magnitude of the middle ${width} × ${height}`;
    }), REST_MS);
}
