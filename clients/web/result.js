// Fetches what the steps make of the image, and shows it on the stage and in the panels.
import { Problem } from "./daemon/api.js";
import { catalog } from "./daemon/catalog.js";
import { run, VIEWABLE } from "./daemon/run.js";
import { byId } from "./dom.js";
import { showFindings } from "./panels/findings.js";
import { showHistogram } from "./panels/histogram.js";
import { forgetPsf, showPsf } from "./panels/psf.js";
import { showSpectrum } from "./panels/spectrum.js";
import { showTiming } from "./panels/timing.js";
import { fetchPlane } from "./stage/stack.js";
import { Viewer } from "./stage/viewer.js";
import { parseSteps, stepsText } from "./pipeline.js";
import { showProgress } from "./status.js";

/**
 * @typedef {object} RunSpec all that the user has chosen, at one moment
 * @property {import("./daemon/images.js").Stored} image
 * @property {Record<string, string>} source how a link names the image
 * @property {import("./pipeline.js").Step[]} steps
 * @property {Record<string, string>} input the query that says how it is read
 * @property {Record<string, string>} output the whole query
 * @property {boolean} isLossy whether that format changes the look, so that it must be shown
 * @property {import("./stage/stack.js").Look} [look] at a volume
 * @property {boolean} profile
 * @property {{width: number, height: number}} [size] of the result, once it is known
 */

/** Findings that belong to no step. */
const OF_THE_FILE = ["warning", "scale", "offset"];

const viewer = new Viewer();
/** The image and the part of it that the viewer has as its "before". */
let original = "";
/** And which plane of that. */
let plane = "";
/** The steps by which the viewer has that framed like the result. */
let framing = "";

/** @param {RunSpec["image"]} image */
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
 * @param {RunSpec["image"]} image
 * @param {RunSpec["steps"]} steps
 * @param {Record<string, string>} query
 * @param {AbortSignal} signal
 */
async function viewChannels(image, steps, query, signal) {
  try {
    return { ...await run(image, steps, query, signal, showProgress), notes: {} };
  } catch (error) {
    if (!(error instanceof Problem && error.parameter === "has_alpha")) throw error;
    const first = [...steps, ...parseSteps("channel:index=0")];
    const reply = await run(image, first, query, signal, showProgress);
    return { ...reply, notes: { shown: "the first channel" } };
  }
}

/**
 * Likewise, and of a volume it gives one plane.
 * @param {RunSpec} spec
 * @param {RunSpec["steps"]} steps
 * @param {Record<string, string>} query
 * @param {AbortSignal} signal
 */
function view({ image, look, steps: own }, steps, query, signal) {
  /** @param {RunSpec["steps"]} all */
  const fetch = (all) => viewChannels(image, all, query, signal);
  return look ? fetchPlane(look, steps === own ? "after" : "before", steps, fetch) : fetch(steps);
}

/**
 * The daemon decodes it, since a browser reads neither TIFF nor NPY.
 * @param {RunSpec} spec
 * @param {AbortSignal} signal
 */
async function showOriginal(spec, signal) {
  const { image, input, look } = spec;
  const wanted = `${image.id} ${JSON.stringify(input)}`;
  if (wanted === original) return showOtherPlane(spec, signal);
  const bitmap = await view(spec, [], { ...input, ...VIEWABLE }, signal)
    .then(({ body }) => decode(body, signal))
    .finally(() => signal.aborted || clearResult()); // the last image goes, even if this one fails
  viewer.setBefore(bitmap);
  // A signal's two plots differ in scale, which a wipe would hide.
  viewer.setView(isSignal(image) ? "after" : "both");
  original = wanted;
  plane = JSON.stringify(look);
}

/**
 * @param {RunSpec} spec
 * @param {AbortSignal} signal
 */
async function showOtherPlane(spec, signal) {
  if (JSON.stringify(spec.look) === plane) return;
  const { body } = await view(spec, [], { ...spec.input, ...VIEWABLE }, signal);
  viewer.replaceBefore(await decode(body, signal));
  plane = JSON.stringify(spec.look);
}

/**
 * The query for the steps' findings.
 * @param {RunSpec} spec
 * @returns {Record<string, string>}
 */
export function findingsQuery({ input, output: { dpr } }) {
  return { ...input, ...dpr && { dpr }, format: "json" };
}

/**
 * The original, cut and turned by the steps of geometry alone, so that the wipe lines up. There is
 * none where they only scale it, or cannot run without the others.
 * @param {RunSpec} spec
 * @param {AbortSignal} signal
 */
async function showFramed(spec, signal) {
  const { image, steps, input, look } = spec;
  const moves = steps.filter(({ op }) => catalog.get(op)?.family === "geometry");
  const onlyScales = moves.every(({ op, args }) => {
    return op === "resize" &&
      (args.get("fit") === "contain" || !args.has("width") || !args.has("height"));
  });
  const wanted = onlyScales || isSignal(image) ? "" : `${stepsText(moves)} ${JSON.stringify(look)}`;
  if (wanted === framing) return;
  const bitmap = wanted
    ? await view(spec, moves, { ...input, ...VIEWABLE }, signal)
      .then(({ body }) => decode(body, signal), () => undefined)
    : undefined;
  signal.throwIfAborted();
  viewer.setFramed(bitmap);
  framing = wanted;
}

/** @param {Blob} file */
function showBytes({ size, type }) {
  const format = type.replace("image/", "").toUpperCase().replace("WEBP", "WebP");
  byId("bytes").textContent = `${size.toLocaleString("en")} bytes as ${format}`;
}

/**
 * Beside an image come only the scalar findings, so a measurement needs a request of its own.
 * @param {RunSpec} spec
 * @param {Headers} headers of the image
 * @param {AbortSignal} signal
 */
async function fetchFindings(spec, headers, signal) {
  const { image, steps } = spec;
  const report = JSON.parse(headers.get("Fovea-Report") ?? "{}");
  if (spec.look) delete report.last_index;
  if (!steps.some((step) => catalog.get(step.op)?.measures)) return [report];
  const ofFile = Object.entries(report).filter(([name]) => OF_THE_FILE.includes(name));
  const { body } = await run(image, steps, findingsQuery(spec), signal, showProgress);
  return [Object.fromEntries(ofFile), ...JSON.parse(await body.text()).steps];
}

/**
 * @param {RunSpec} spec
 * @param {AbortSignal} signal
 */
export async function showResult(spec, signal) {
  const { image, steps, input } = spec;
  await showOriginal(spec, signal);
  const viewable = spec.output.depth === "1" ? { format: "png" } : VIEWABLE;
  const shown = spec.isLossy ? spec.output : { ...spec.output, ...viewable };
  const query = spec.profile ? { ...shown, profile: "1" } : shown;
  const { headers, body, notes } = await view(spec, steps, query, signal);
  const findings = [notes, ...await fetchFindings(spec, headers, signal)];
  await showFramed(spec, signal);
  const bitmap = await decode(body, signal);
  showBytes(body);
  byId("panels").hidden = false;
  byId("panels").classList.toggle("signal", isSignal(image));
  showFindings(findings);
  showTiming(headers.get("Server-Timing") ?? "");
  showHistogram(bitmap);
  showSpectrum(bitmap);
  showPsf(image, steps, input);
  viewer.setAfter(bitmap);
  return { width: bitmap.width, height: bitmap.height };
}

export function clearResult() {
  original = framing = byId("bytes").textContent = "";
  viewer.setBefore();
  forgetPsf();
  showFindings([]);
  byId("panels").hidden = true;
}
