// Steps on a stored picture: a plain GET, or a job where that takes long.
import { runPath, stepsText } from "../pipeline.js";
import { Problem, request } from "./api.js";
import { store } from "./images.js";
import { runJob } from "./job.js";

/** @import { Step } from "../pipeline.js" */
/** @import { Stored } from "./images.js" */
/** @import { OnProgress } from "./job.js" */

/** A GET tells no progress, so after this long it is given up for a job. */
const PATIENCE_MS = 2000;

/** Pictures and operations that were slow last time, and so begin as jobs. */
const slow = new Set();

/** The query for a result that any browser can show. */
export const VIEWABLE = { format: "png", depth: "8" };

/**
 * Undefined if the reply has not begun in time.
 * @param {Stored} picture
 * @param {string} path
 * @param {AbortSignal} signal
 */
async function get(picture, path, signal) {
  const impatience = new AbortController();
  const timer = setTimeout(() => impatience.abort(), PATIENCE_MS);
  const options = { signal: AbortSignal.any([signal, impatience.signal]) };
  try {
    const reply = await request(`v1/images/${picture.id}/${path}`, options);
    clearTimeout(timer);
    return { headers: reply.headers, body: await reply.blob() };
  } catch (error) {
    if (signal.aborted || !impatience.signal.aborted) throw error;
  } finally {
    clearTimeout(timer);
  }
}

/**
 * @typedef {(picture: Stored, steps: Step[], query: Record<string, string>, signal: AbortSignal,
 *            onProgress?: OnProgress) => Promise<{headers: Headers, body: Blob}>} Run
 */

/** @type {Run} */
async function runOnce(picture, steps, query, signal, onProgress = () => {}) {
  const kind = [picture.id, ...steps.map((step) => step.op)].join("/");
  const quick = !slow.has(kind) && await get(picture, runPath(steps, query), signal);
  if (quick) return quick;
  slow.add(kind);
  const began = performance.now();
  const pipeline = { image: picture.id, steps: stepsText(steps) || "convert", ...query };
  const result = await runJob(pipeline, signal, onProgress);
  if (performance.now() - began < PATIENCE_MS) slow.delete(kind);
  return result;
}

/**
 * Aborting stops the daemon's work. A picture that has expired, or that belongs to another token,
 * is stored again.
 * @type {Run}
 */
export async function run(picture, steps, query, signal, onProgress) {
  try {
    return await runOnce(picture, steps, query, signal, onProgress);
  } catch (error) {
    if (!(error instanceof Problem && error.status === 404)) throw error;
    await store(picture.file, signal);
    return runOnce(picture, steps, query, signal, onProgress);
  }
}
