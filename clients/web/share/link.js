// The page's state in the fragment of its address, which a browser sends to no server.
import { encodeSteps, stepsText } from "../pipeline.js";

/** @import { Step } from "../pipeline.js" */

/** Browsers limit how often the address may change. */
const REST_MS = 300;
let timer = 0;

/**
 * @param {Record<string, string>} source `sample` and a name, `image` and an id, or nothing
 * @param {Step[]} steps
 * @param {Record<string, string>} query
 */
export function linkTo(source, steps, query) {
  const fields = Object.entries({ ...source, steps: stepsText(steps), ...query })
    .filter(([key, value]) => value && `${key}=${value}` !== "format=png")
    .map(([key, value]) => `${key}=${encodeSteps(value)}`);
  return location.href.split("#")[0] + (fields.length ? `#${fields.join("&")}` : "");
}

/** @param {string} link */
export function showInAddressBar(link) {
  clearTimeout(timer);
  timer = setTimeout(() => history.replaceState(null, "", link), REST_MS);
}

export function readLink() {
  clearTimeout(timer);
  return new URLSearchParams(location.hash.slice(1));
}
