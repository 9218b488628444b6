// Fetches what the steps make of the picture, and shows it on the stage and in the panels.
import { Problem } from "./daemon/api.js";
import { catalog } from "./daemon/catalog.js";
import { run, VIEWABLE } from "./daemon/run.js";
import { byId } from "./dom.js";
import { showFindings } from "./panels/findings.js";
import { showHistogram } from "./panels/histogram.js";
import { forgetPsf, showPsf } from "./panels/psf.js";
import { showSpectrum } from "./panels/spectrum.js";
import { showTiming } from "./panels/timing.js";
import { Viewer } from "./picture/viewer.js";
import { parseSteps } from "./pipeline.js";
import { showProgress } from "./status.js";

/**
 * @typedef {object} Order all that the user has chosen, at one moment
 * @property {import("./daemon/images.js").Stored} picture
 * @property {Record<string, string>} source how a link names the picture
 * @property {import("./pipeline.js").Step[]} steps
 * @property {Record<string, string>} input the query that says how it is read
 * @property {Record<string, string>} output the whole query
 * @property {boolean} isLossy whether that format changes the look, so that it must be shown
 * @property {boolean} profile
 */

/** Findings that belong to no step. */
const OF_THE_FILE = ["warning", "scale", "offset"];

const viewer = new Viewer();
/** The picture and the part of it that the viewer has as its "before". */
let original = "";

/** @param {Order["picture"]} picture */
function isSignal({ height, format }) {
  return height === 1 && ["csv", "json", "npy"].includes(format);
}

/**
 * @param {Blob} file
 * @param {AbortSignal} signal
 */
async function decode(file, signal) {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error("The browser cannot show this result. If it is very large, add a resize.");
  });
  signal.throwIfAborted();
  return bitmap;
}

/**
 * As `run`, but of channels that are data, and so make no image, it gives the first.
 * @param {Order["picture"]} picture
 * @param {Order["steps"]} steps
 * @param {Record<string, string>} query
 * @param {AbortSignal} signal
 */
async function view(picture, steps, query, signal) {
  try {
    return { ...await run(picture, steps, query, signal, showProgress), notes: {} };
  } catch (error) {
    if (!(error instanceof Problem && error.parameter === "has_alpha")) throw error;
    const first = [...steps, ...parseSteps("channel:index=0")];
    const reply = await run(picture, first, query, signal, showProgress);
    return { ...reply, notes: { shown: "the first channel" } };
  }
}

/**
 * The daemon decodes it, since a browser reads neither TIFF nor NPY.
 * @param {Order} order
 * @param {AbortSignal} signal
 */
async function showOriginal({ picture, input }, signal) {
  const wanted = `${picture.id} ${JSON.stringify(input)}`;
  if (wanted === original) return;
  const bitmap = await view(picture, [], { ...input, ...VIEWABLE }, signal)
    .then(({ body }) => decode(body, signal))
    .finally(() => signal.aborted || clearResult()); // the last picture goes, even if this one fails
  viewer.setBefore(bitmap);
  // A signal's two plots differ in scale, which a wipe would hide.
  viewer.setView(isSignal(picture) ? "after" : "both");
  original = wanted;
}

/**
 * Beside a picture come only the scalar findings, so a measurement needs a request of its own.
 * @param {Order} order
 * @param {Headers} headers of the picture
 * @param {AbortSignal} signal
 */
async function fetchFindings({ picture, steps, input }, headers, signal) {
  const report = JSON.parse(headers.get("Fovea-Report") ?? "{}");
  if (!steps.some((step) => catalog.get(step.op)?.measures)) return [report];
  const ofFile = Object.entries(report).filter(([name]) => OF_THE_FILE.includes(name));
  const { body } = await run(picture, steps, { ...input, format: "json" }, signal, showProgress);
  return [Object.fromEntries(ofFile), ...JSON.parse(await body.text()).steps];
}

/**
 * @param {Order} order
 * @param {AbortSignal} signal
 */
export async function showResult(order, signal) {
  const { picture, steps, input } = order;
  await showOriginal(order, signal);
  const look = order.isLossy ? order.output : { ...input, ...VIEWABLE };
  const query = order.profile ? { ...look, profile: "1" } : look;
  const { headers, body, notes } = await view(picture, steps, query, signal);
  const findings = [notes, ...await fetchFindings(order, headers, signal)];
  const bitmap = await decode(body, signal);
  byId("panels").hidden = false;
  byId("panels").classList.toggle("signal", isSignal(picture));
  showFindings(findings);
  showTiming(headers.get("Server-Timing") ?? "");
  showHistogram(bitmap);
  showSpectrum(bitmap);
  showPsf(picture, steps, input);
  viewer.setAfter(bitmap);
}

export function clearResult() {
  original = "";
  viewer.setBefore();
  forgetPsf();
  showFindings([]);
  byId("panels").hidden = true;
}
