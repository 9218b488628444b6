// Taking a result away: as a file, as code, or as a link.
import { base } from "../daemon/api.js";
import { catalog } from "../daemon/catalog.js";
import { sign } from "../daemon/images.js";
import { token } from "../daemon/token.js";
import { byId, chosen, dialogById, html, typedById } from "../dom.js";
import { Latest } from "../latest.js";
import { runPath } from "../pipeline.js";
import { linkTo } from "./link.js";
import { asCurl, asJava, asPython } from "./snippets.js";

/** @import { Order } from "../result.js" */

const SIGNED_SECONDS = 24 * 3600;
const dialog = dialogById("share-dialog");
const snippet = byId("snippet"), note = byId("snippet-note");
const copy = typedById("copy", HTMLButtonElement);
const latest = new Latest((error) => note.textContent = /** @type {Error} */ (error).message);

/** @param {Order} order */
function endsInMeasurement({ steps }) {
  return catalog.get(steps.at(-1)?.op ?? "")?.measures ?? false;
}

/**
 * The query for what the user takes away, which for a measurement is its findings.
 * @param {Order} order
 */
export function deliveryQuery(order) {
  return endsInMeasurement(order) ? { ...order.input, format: "json" } : order.output;
}

/** @param {Order} order */
function outputName(order) {
  const extension = deliveryQuery(order).format.replace("jpeg", "jpg");
  return `${order.picture.file.name.replace(/\.\w+$/, "")}-fovea.${extension}`;
}

/** @param {Order} order */
function runOf(order) {
  const { format, ...options } = deliveryQuery(order);
  return {
    url: base.href.replace(/\/$/, ""),
    needsToken: token() !== "",
    input: order.picture.file.name,
    output: endsInMeasurement(order) ? undefined : outputName(order),
    steps: order.steps.length ? order.steps : [{ op: "convert", args: new Map() }],
    options,
    format,
  };
}

/**
 * The text to copy, and a note on it.
 * @param {string} form
 * @param {Order} order
 */
async function write(form, order) {
  const tokenNote = token() ? " It takes the token from FOVEA_TOKEN." : "";
  if (form === "curl") return [asCurl(runOf(order)), `Run it beside the picture.${tokenNote}`];
  if (form === "python") return [asPython(runOf(order)), `For clients/python.${tokenNote}`];
  if (form === "java") return [asJava(runOf(order)), `For clients/java.${tokenNote}`];
  if (form === "link") {
    const who = token() ? "those with the same token" : "all who can reach this daemon";
    const picture = order.source.image ? ` The picture opens for ${who}, until it expires.` : "";
    return [linkTo(order.source, order.steps, order.output), `Opens these steps.${picture}`];
  }
  const path = `/v1/images/${order.picture.id}/${runPath(order.steps, deliveryQuery(order))}`;
  const signed = new URL((await sign(path, SIGNED_SECONDS)).slice(1), base).href;
  return [signed, "Gives this result without a token, also in an <img>, for a day."];
}

/** @param {Order} order */
function show(order) {
  snippet.textContent = note.textContent = "";
  copy.textContent = "Copy";
  copy.disabled = true;
  latest.stop();
  latest.run(async (signal) => {
    const texts = await write(chosen(byId("forms")), order);
    signal.throwIfAborted();
    [snippet.textContent, note.textContent] = texts;
    copy.disabled = false;
  });
}

copy.addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(snippet.textContent ?? "");
    copy.textContent = "Copied";
  } catch {
    // Over plain HTTP, only localhost has navigator.clipboard.
    getSelection()?.selectAllChildren(snippet);
    copy.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  }
});

/** @param {Order} order which the daemon has accepted */
export function openShareDialog(order) {
  byId("forms").onchange = () => show(order);
  show(order);
  dialog.showModal();
}

/**
 * @param {Order} order
 * @param {Blob} file its result
 */
export function save(order, file) {
  const href = URL.createObjectURL(file);
  html("a", { href, download: outputName(order) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
