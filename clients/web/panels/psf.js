// The estimated blur: the one that a deblur step undoes, or on request the image's own.
import { run, VIEWABLE } from "../daemon/run.js";
import { byId, typedById } from "../dom.js";
import { Latest } from "../latest.js";
import { paint } from "../stage/pixels.js";
import { runPath } from "../pipeline.js";

/** @import { Stored } from "../daemon/images.js" */
/** @import { Step } from "../pipeline.js" */

const canvas = typedById("psf", HTMLCanvasElement);
const button = byId("estimate");
const latest = new Latest((error) => reset(/** @type {Error} */ (error).message, false));
let shown = "";

/**
 * @param {string} note
 * @param {boolean} offersButton
 */
function reset(note, offersButton) {
  canvas.hidden = true;
  button.hidden = !offersButton;
  byId("psf-note").textContent = note;
}

/**
 * @param {Stored} image
 * @param {Step[]} steps the last of which is psf
 * @param {Record<string, string>} query
 */
function estimate(image, steps, query) {
  reset("Estimating…", false);
  latest.run(async (signal) => {
    const { body } = await run(image, steps, { ...query, ...VIEWABLE }, signal);
    await paint(canvas, body, signal);
    reset(`The path of one point of light, in a square of ${canvas.width} pixels`, false);
    canvas.hidden = false;
  });
}

export function forgetPsf() {
  shown = "";
  latest.stop();
}

/**
 * @param {Stored} image
 * @param {Step[]} steps
 * @param {Record<string, string>} query that names the page
 */
export function showPsf(image, steps, query) {
  const at = steps.findIndex((step) => step.op === "deblur");
  const before = steps.slice(0, Math.max(at, 0));
  const args = new Map(steps[at]?.args);
  args.delete("force");
  const finder = [...before, { op: "psf", args }];
  const wanted = [image.id, at, runPath(finder, query)].join(" ");
  if (wanted === shown) return;
  shown = wanted;
  latest.stop();
  button.onclick = () => estimate(image, finder, query);
  if (at >= 0) estimate(image, finder, query);
  else reset("", true);
}
