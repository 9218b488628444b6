// Steps on a stored picture: a plain GET, or a job where that takes long.
import { runPath } from "../pipeline.js";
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
 * As `get`, but stores the picture again if it has expired, or belongs to another token.
 * @param {Stored} picture
 * @param {string} path
 * @param {AbortSignal} signal
 */
async function getRenewing(picture, path, signal) {
  try {
    return await get(picture, path, signal);
  } catch (error) {
    if (!(error instanceof Problem && error.status === 404)) throw error;
    await store(picture.file, signal);
    return get(picture, path, signal);
  }
}

/**
 * Aborting stops the daemon's work.
 * @param {Stored} picture
 * @param {Step[]} steps
 * @param {Record<string, string>} query
 * @param {AbortSignal} signal
 * @param {OnProgress} onProgress
 * @returns {Promise<{headers: Headers, body: Blob}>}
 */
export async function run(picture, steps, query, signal, onProgress = () => {}) {
  const path = runPath(steps, query);
  const kind = [picture.id, ...steps.map((step) => step.op)].join("/");
  const quick = !slow.has(kind) && await getRenewing(picture, path, signal);
  if (quick) return quick;
  slow.add(kind);
  const began = performance.now();
  const result = await runJob(picture.file, path, signal, onProgress);
  if (performance.now() - began < PATIENCE_MS) slow.delete(kind);
  return result;
}
