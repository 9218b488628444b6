// Steps on a stored image: a plain GET, or a job where that takes long.
import { runPath, stepsText } from "../pipeline.js";
import { Problem, request } from "./api.js";
import { store } from "./images.js";
import { runJob } from "./job.js";

/** @import { Step } from "../pipeline.js" */
/** @import { Stored } from "./images.js" */
/** @import { OnProgress } from "./job.js" */

/** A GET tells no progress, so after this long it is given up for a job. */
const PATIENCE_MS = 2000;

/** Images and operations that were slow last time, and so begin as jobs. */
const slow = new Set();

/** The query for a result that any browser can show. */
export const VIEWABLE = { format: "png", depth: "8" };

/**
 * Undefined if the reply has not begun in time.
 * @param {Stored} image
 * @param {string} path
 * @param {AbortSignal} signal
 */
async function get(image, path, signal) {
  const impatience = new AbortController();
  const timer = setTimeout(() => impatience.abort(), PATIENCE_MS);
  const options = { signal: AbortSignal.any([signal, impatience.signal]) };
  try {
    const reply = await request(`v1/images/${image.id}/${path}`, options);
    clearTimeout(timer);
    return { headers: reply.headers, body: await reply.blob() };
  } catch (error) {
    if (signal.aborted || !impatience.signal.aborted) throw error;
  } finally {
    clearTimeout(timer);
  }
}

/**
 * @typedef {(image: Stored, steps: Step[], query: Record<string, string>, signal: AbortSignal,
 *            onProgress?: OnProgress) => Promise<{headers: Headers, body: Blob}>} Run
 */

/** @type {Run} */
async function runOnce(image, steps, query, signal, onProgress = () => {}) {
  const kind = [image.id, ...steps.map((step) => step.op)].join("/");
  const quick = !slow.has(kind) && await get(image, runPath(steps, query), signal);
  if (quick) return quick;
  slow.add(kind);
  const began = performance.now();
  const pipeline = { image: image.id, steps: stepsText(steps) || "convert", ...query };
  const result = await runJob(pipeline, signal, onProgress);
  if (performance.now() - began < PATIENCE_MS) slow.delete(kind);
  return result;
}

/**
 * Aborting stops the daemon's work. An image that has expired, or that belongs to another token,
 * is stored again.
 * @type {Run}
 */
export async function run(image, steps, query, signal, onProgress) {
  try {
    return await runOnce(image, steps, query, signal, onProgress);
  } catch (error) {
    if (!(error instanceof Problem && error.status === 404)) throw error;
    await store(image.file, signal);
    return runOnce(image, steps, query, signal, onProgress);
  }
}
