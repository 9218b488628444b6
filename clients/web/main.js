// Joins the parts: an image and steps come in, and each change asks for a new result.
import { Problem, requestJson } from "./daemon/api.js";
import { catalog, loadCatalog } from "./daemon/catalog.js";
import { fetchStored, isId, store } from "./daemon/images.js";
import { run } from "./daemon/run.js";
import { askForToken } from "./daemon/token.js";
import { byId, typedById } from "./dom.js";
import { Editor } from "./editor/editor.js";
import * as options from "./editor/options.js";
import { Latest } from "./latest.js";
import { watchForFiles } from "./stage/intake.js";
import { fetchSample, offerSamples, SAMPLES } from "./stage/samples.js";
import { findAxes, forgetPlanes, lookAt, watchStack } from "./stage/stack.js";
import { clearResult, showResult } from "./result.js";
import { linkTo, readLink, showInAddressBar } from "./share/link.js";
import { deliveryQuery, openShareDialog, save } from "./share/share.js";
import { showBusy, showCurrent, showProgress, showTrouble } from "./status.js";
import { setUpTheme } from "./theme.js";

/** @import { RunSpec } from "./result.js" */

/** @type {Pick<RunSpec, "image" | "source"> | undefined} */
let opened;
/** @type {RunSpec | undefined} what the stage shows */
let shown;

const editor = new Editor(refresh);
const profile = typedById("profile", HTMLInputElement);
const results = new Latest((error) => {
  showCurrent(false);
  report(error);
});
const uploads = new Latest(report), downloads = new Latest(report);

/** @param {unknown} error */
function report(error) {
  showBusy(false);
  editor.acquit();
  const isOnCard = error instanceof Problem && editor.blame(error);
  showTrouble(isOnCard ? "" : /** @type {Error} */ (error).message);
}

function refresh() {
  const steps = structuredClone(editor.steps), output = options.outputQuery();
  showInAddressBar(linkTo(opened?.source ?? {}, steps, output));
  if (!opened) return;
  const input = options.inputQuery();
  const isLossy = options.isLossy() || output.format === "gif";
  const look = lookAt(input);
  const spec = { ...opened, steps, input, output, isLossy, look, profile: profile.checked };
  showBusy(true);
  results.run(async (signal) => {
    shown = { ...spec, size: await showResult(spec, signal) };
    editor.acquit();
    showTrouble("");
    showCurrent(true);
    showBusy(results.hasNewer);
  });
}

/**
 * @param {() => File | Promise<File>} getFile
 * @param {{sample: string}} [source] how a link names it, if not by its id
 */
function open(getFile, source) {
  results.stop();
  showBusy(true);
  uploads.run(async (signal) => {
    if (catalog.size === 0) await connect();
    const file = await getFile();
    const image = await store(file, signal).catch((error) => {
      throw new Error(`${file.name}: ${error.message}`);
    });
    const axes = await findAxes(image, options.typedAxes(), signal);
    forgetPlanes();
    opened = { image, source: source ?? { image: image.id } };
    byId("file-name").textContent = file.name;
    options.offerPartsOf(image, axes);
    editor.fitTo(Math.max(image.width, image.height));
    refresh();
  });
}

/** @param {import("./stage/samples.js").Sample} sample */
function openSample(sample) {
  open(() => fetchSample(sample), { sample: sample.name });
}

function stop() {
  for (const work of [uploads, results, downloads]) work.stop();
  showBusy(false);
  showCurrent(false);
}

function close() {
  stop();
  opened = undefined;
  byId("stack").hidden = true;
  clearResult();
  editor.acquit();
  showTrouble("");
}

function download() {
  const spec = shown;
  if (!spec) return;
  downloads.run(async (signal) => {
    showBusy(true);
    const query = deliveryQuery(spec);
    save(spec, (await run(spec.image, spec.steps, query, signal, showProgress)).body);
    showBusy(false);
  });
}

function followLink() {
  const link = readLink(), id = link.get("image") ?? "";
  const sample = SAMPLES.find(({ name }) => name === link.get("sample"));
  close();
  options.setOptions(link);
  editor.load(link.get("steps") ?? "");
  if (sample) openSample(sample);
  else if (isId(id)) open(() => fetchStored(id));
}

async function connect() {
  await loadCatalog();
  const { backend, name } = await requestJson("v1/device");
  byId("device").textContent = backend === "cpu" ? "Running on the CPU" : name;
  byId("device").hidden = typedById("add", HTMLButtonElement).disabled = false;
}

function start() {
  showTrouble("");
  connect().then(followLink, report);
}

setUpTheme();
options.watchOptions(refresh);
watchStack(refresh);
watchForFiles((file) => {
  options.forgetStack();
  open(() => file);
});
offerSamples((sample) => {
  editor.load(sample.steps);
  openSample(sample);
});
profile.addEventListener("change", refresh);
byId("download").addEventListener("click", download);
byId("share").addEventListener("click", () => shown && openShareDialog(shown));
byId("cancel").addEventListener("click", () => {
  stop();
  showTrouble("Canceled. Any change runs the steps again.");
});
byId("close").addEventListener("click", () => {
  close();
  refresh();
  byId("choose").focus();
});
byId("token-button").addEventListener("click", async () => {
  if (await askForToken("")) (catalog.size ? refresh : start)();
});
addEventListener("hashchange", followLink);
start();
