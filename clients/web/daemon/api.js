// Requests to the daemon that served the page.
import { askForToken, token } from "./token.js";

const RETRIES = 3;

/** Where the daemon is. Behind a proxy, that may be below the root. */
export const base = new URL("../..", import.meta.url);

/** A refusal or a failure, in words for the user. */
export class Problem extends Error {
  /**
   * @param {{detail: string, status?: number, step?: string, step_number?: number,
   *          parameter?: string}} document as RFC 9457 has it
   */
  constructor({ detail, status, step, step_number, parameter }) {
    super(detail);
    this.status = status;
    this.step = step;
    this.stepNumber = step_number;
    this.parameter = parameter;
  }
}

/** @param {Response} reply */
async function problemOf(reply) {
  const isOurs = reply.headers.get("Content-Type") === "application/problem+json";
  const detail = `The daemon, or a proxy before it, answered ${reply.status} ${reply.statusText}.`;
  return new Problem(isOurs ? await reply.json() : { detail, status: reply.status });
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function send(path, options) {
  const headers = new Headers(options.headers);
  if (token()) headers.set("Authorization", `Bearer ${token()}`);
  try {
    return await fetch(new URL(path, base), { ...options, headers });
  } catch {
    options.signal?.throwIfAborted();
    throw new Problem({ detail: `The daemon at ${base.host} does not answer. Is it running?` });
  }
}

/**
 * Gives a successful reply or throws a Problem. It asks the user for a token where one is needed,
 * and waits as long as Retry-After says.
 * @param {string} path without a leading slash
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
export async function request(path, options = {}) {
  for (let retries = 0;;) {
    const reply = await send(path, options);
    if (reply.ok) return reply;
    const problem = await problemOf(reply);
    if (reply.status === 401 && await askForToken(token() ? problem.message : "")) continue;
    const seconds = Number(reply.headers.get("Retry-After"));
    if (!seconds || retries++ === RETRIES) throw problem;
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  }
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
export async function requestJson(path, options = {}) {
  return (await request(path, options)).json();
}
