// A run as an asynchronous job, which tells its progress.
import { request, requestJson } from "./api.js";

/** @typedef {(status: {state: string, progress: number}) => void} OnProgress */

/**
 * Reads a job's events until they end. EventSource would not send the token.
 * @param {Response} stream
 * @param {OnProgress} onProgress
 */
async function follow(stream, onProgress) {
  const reader = stream.body?.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  while (reader) {
    const { value, done } = await reader.read();
    if (done) return;
    const events = (pending + value).split("\n\n");
    pending = events.pop() ?? "";
    for (const event of events) onProgress(JSON.parse(event.slice("data:".length)));
  }
}

/**
 * The job is canceled on abort, and removed once its result is here.
 * @param {Record<string, string>} pipeline as /v1/run takes it in JSON
 * @param {AbortSignal} signal
 * @param {OnProgress} onProgress
 */
export async function runJob(pipeline, signal, onProgress) {
  const body = JSON.stringify(pipeline);
  // Without the signal: a job whose id never came back could not be canceled.
  const options = { method: "POST", body, headers: { Prefer: "respond-async" } };
  const job = `v1/jobs/${(await requestJson("v1/run", options)).id}`;
  const remove = () => request(job, { method: "DELETE", keepalive: true }).catch(() => {});
  addEventListener("pagehide", remove);
  try {
    await follow(await request(`${job}/events`, { signal }), onProgress);
    const reply = await request(`${job}/result`, { signal });
    return { headers: reply.headers, body: await reply.blob() };
  } finally {
    removeEventListener("pagehide", remove);
    remove();
  }
}
