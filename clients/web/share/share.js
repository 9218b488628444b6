// Taking a result away: as a file, as code, or as a link.
import { base } from "../daemon/api.js";
import { catalog } from "../daemon/catalog.js";
import { isId, sign } from "../daemon/images.js";
import { token } from "../daemon/token.js";
import { byId, chosen, dialogById, html, typedById } from "../dom.js";
import { Latest } from "../latest.js";
import { runPath } from "../pipeline.js";
import { findingsQuery } from "../result.js";
import { linkTo } from "./link.js";
import { asCurl, asJava, asPython } from "./snippets.js";
import { asImg } from "./srcset.js";

/** @import { RunSpec } from "../result.js" */

const SIGNED_SECONDS = 24 * 3600;
const dialog = dialogById("share-dialog");
const snippet = byId("snippet"), note = byId("snippet-note");
const copy = typedById("copy", HTMLButtonElement);
const original = typedById("original", HTMLInputElement);
const latest = new Latest((error) => note.textContent = /** @type {Error} */ (error).message);

/** @param {RunSpec} spec */
function endsInMeasurement({ steps }) {
  return catalog.get(steps.at(-1)?.op ?? "")?.measures ?? false;
}

/**
 * The query for what the user takes away, which for a measurement is its findings.
 * @param {RunSpec} spec
 */
export function deliveryQuery(spec) {
  return endsInMeasurement(spec) ? findingsQuery(spec) : spec.output;
}

/** @param {RunSpec} spec */
function outputName(spec) {
  const extension = deliveryQuery(spec).format.replace("jpeg", "jpg");
  return `${spec.image.file.name.replace(/\.\w+$/, "")}-fovea.${extension}`;
}

/** @param {RunSpec} spec */
function runOf(spec) {
  const { format, ...options } = deliveryQuery(spec);
  return {
    url: base.href.replace(/\/$/, ""),
    needsToken: token() !== "",
    input: spec.image.file.name,
    output: endsInMeasurement(spec) ? undefined : outputName(spec),
    steps: spec.steps.length ? spec.steps : [{ op: "convert", args: new Map() }],
    options,
    format,
  };
}

/** @param {RunSpec} spec */
function srcsetNote({ steps }) {
  const hasUpload = steps.some(({ args }) => [...args.values()].some((value = "") => isId(value)));
  return "For an original in one of the daemon's sources." +
    (hasUpload ? " Put @SOURCE:folder:file.png in place of the added image's id." : "") +
    (token() ? " This daemon has tokens, so sign each URL." : "");
}

/**
 * The text to copy, and a note on it.
 * @param {string} form
 * @param {RunSpec} spec
 */
async function write(form, spec) {
  const tokenNote = token() ? " It takes the token from FOVEA_TOKEN." : "";
  if (form === "curl") return [asCurl(runOf(spec)), `Run it beside the image.${tokenNote}`];
  if (form === "python") return [asPython(runOf(spec)), `For clients/python.${tokenNote}`];
  if (form === "java") return [asJava(runOf(spec)), `For clients/java.${tokenNote}`];
  if (form === "srcset") return [asImg(base.href, original.value, spec), srcsetNote(spec)];
  if (form === "link") {
    const who = token() ? "those with the same token" : "all who can reach this daemon";
    const image = spec.source.image ? ` The image opens for ${who}, until it expires.` : "";
    return [linkTo(spec.source, spec.steps, spec.output), `Opens these steps.${image}`];
  }
  const path = `/v1/images/${spec.image.id}/${runPath(spec.steps, deliveryQuery(spec))}`;
  const signed = new URL((await sign(path, SIGNED_SECONDS)).slice(1), base).href;
  return [signed, "Gives this result without a token, also in an <img>, for a day."];
}

/** @param {RunSpec} spec */
function show(spec) {
  snippet.textContent = note.textContent = "";
  byId("original-option").hidden = chosen(byId("forms")) !== "srcset";
  copy.textContent = "Copy";
  copy.disabled = true;
  latest.stop();
  latest.run(async (signal) => {
    const texts = await write(chosen(byId("forms")), spec);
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

/** @param {RunSpec} spec which the daemon has accepted */
export function openShareDialog(spec) {
  original.value = `${original.value.replace(/[^/]*$/, "") || "SOURCE/"}${spec.image.file.name}`;
  byId("forms").onchange = original.oninput = () => show(spec);
  show(spec);
  dialog.showModal();
}

/**
 * @param {RunSpec} spec
 * @param {Blob} file its result
 */
export function save(spec, file) {
  const href = URL.createObjectURL(file);
  html("a", { href, download: outputName(spec) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
