// Which plane of a stack the stage shows: one along z, or a projection of all.
import { Problem } from "../daemon/api.js";
import { catalog } from "../daemon/catalog.js";
import { run } from "../daemon/run.js";
import { byId, chosen, typedById } from "../dom.js";
import { parseSteps } from "../pipeline.js";

/** @import { Step } from "../pipeline.js" */

/**
 * @typedef {object} Look
 * @property {string} method of the projection, or "slice"
 * @property {number} z
 * @property {boolean} stretches
 */

const slider = typedById("z", HTMLInputElement);
const stretch = typedById("stretch", HTMLInputElement);
/** The last index along z of what was shown last, as "before" and as "after". */
const lastIndices = { before: 0, after: 0 };

function showPosition() {
  slider.disabled = chosen(byId("projection")) !== "slice";
  slider.style.setProperty("--filled", `${100 * slider.valueAsNumber / (+slider.max || 1)}%`);
  byId("z-note").textContent = `${slider.value} / ${slider.max}`;
}

/** @param {() => void} onChange */
export function watchStack(onChange) {
  byId("stack").addEventListener("input", () => {
    showPosition();
    onChange();
  });
}

/**
 * The axes by which the daemon reads a file as a stack, or "" if it is none.
 * @param {import("../daemon/images.js").Stored} image
 * @param {string} typed axes to try first
 * @param {AbortSignal} signal
 */
export async function findAxes(image, typed, signal) {
  const isArray = image.format === "npy";
  if (!isArray && image.format !== "tiff") return "";
  const corner = parseSteps("crop:width=1,height=1,planes=1");
  for (const axes of new Set([typed, "", isArray ? "zyx" : ""])) {
    try {
      const { headers } = await run(image, corner, { ...axes && { axes }, format: "npy" }, signal);
      return JSON.parse(headers.get("Fovea-Report") ?? "{}").axes ?? "";
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
    }
  }
  return "";
}

/** Until the planes have been counted, the middle one is shown. */
export function forgetPlanes() {
  lastIndices.before = lastIndices.after = 0;
  slider.max = "0";
}

/**
 * Shows the controls if the input has a z axis, and gives what they say.
 * @param {Record<string, string>} input
 * @returns {Look | undefined}
 */
export function lookAt(input) {
  byId("stack").hidden = !/z/i.test(input.axes ?? "");
  if (byId("stack").hidden) return undefined;
  const z = slider.max === "0" ? NaN : slider.valueAsNumber;
  return { method: chosen(byId("projection")), z, stretches: stretch.checked };
}

/**
 * @template {{headers: Headers}} Reply
 * @param {Look} look
 * @param {keyof typeof lastIndices} side
 * @param {Step[]} steps
 * @param {(steps: Step[]) => Promise<Reply>} fetch
 * @returns {Promise<Reply>} of one plane of what the steps give
 */
export async function fetchPlane(look, side, steps, fetch) {
  const givesLabels = catalog.get(steps.at(-1)?.op ?? "")?.family === "segmentation";
  const stretched = look.stretches && !givesLabels ? "normalize:clip=0.01" : "";
  /** @param {string} text */
  const fetchWith = (text) => fetch([...steps, ...parseSteps(text)]);
  if (look.method !== "slice") return fetchWith(`project:method=${look.method}/${stretched}`);

  // Steps may change the number of planes, which only a reply tells.
  const index = Math.min(look.z, lastIndices[side]), slice = `${stretched}/slice`;
  const reply = await fetchWith(isNaN(index) ? slice : `${slice}:index=${index}`).catch((error) => {
    if (!(error instanceof Problem && error.parameter === "index")) throw error;
    return fetchWith(slice);
  });
  const last = lastIndices[side] = JSON.parse(reply.headers.get("Fovea-Report") ?? "").last_index;
  const isFirst = slider.max === "0";
  slider.max = String(Math.max(lastIndices.before, lastIndices.after));
  if (isFirst) slider.valueAsNumber = (last + 1) >> 1;
  showPosition();
  const wanted = Math.min(look.z, last);
  return isNaN(wanted) || wanted === index ? reply : fetchWith(`${slice}:index=${wanted}`);
}
