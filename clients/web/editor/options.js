// The query's options: how the output is written, and how the input is read.
import { byId, typedById } from "../dom.js";

const format = typedById("format", HTMLSelectElement);
const quality = typedById("quality", HTMLInputElement);
const depth = typedById("depth", HTMLSelectElement);
const compression = typedById("compression", HTMLSelectElement);
const page = typedById("page", HTMLInputElement);
const column = typedById("column", HTMLInputElement);
const axes = typedById("axes", HTMLInputElement);
const voxel = typedById("voxel", HTMLInputElement);
const icc = typedById("icc", HTMLSelectElement);
const dpr = typedById("dpr", HTMLSelectElement);
const metadata = typedById("metadata", HTMLSelectElement);
const maxBytes = typedById("max_bytes", HTMLInputElement);
/** The output's choices by their keys. */
const outputChoices = Object.entries({ depth, compression, icc, metadata, dpr });
/** The input's choices by their keys. An empty one, or one that is hidden, is left out. */
const choices = Object.entries({
  samples: typedById("samples-unit", HTMLSelectElement),
  has_alpha: typedById("has_alpha", HTMLSelectElement),
  header: typedById("header", HTMLSelectElement),
});

export function isLossy() {
  return ["jpeg", "webp", "avif"].includes(format.value);
}

let pageCount = 1, isAnimation = false;

/** Whether the result has all frames, unless a page is chosen. */
function animates() {
  return isAnimation && ["gif", "webp"].includes(format.value);
}

function offerFormatOptions() {
  page.placeholder = animates() ? "all" : "0";
  quality.placeholder = format.value === "avif" ? "65" : "85";
  byId("depth-option").hidden = !["png", "tiff"].includes(format.value);
  byId("quality-option").hidden = byId("max_bytes-option").hidden = !isLossy();
}

/** @param {() => void} onChange */
export function watchOptions(onChange) {
  const selects = [...choices, ...outputChoices].map(([, control]) => control);
  for (const control of [format, quality, maxBytes, page, column, ...selects]) {
    control.addEventListener("input", () => {
      offerFormatOptions();
      onChange();
    });
  }
  // Half of either is an error, so these wait for Enter.
  for (const control of [axes, voxel]) {
    control.addEventListener("change", () => {
      offerPages();
      onChange();
    });
  }
}

/** With axes, the pages are the time points. */
function offerPages() {
  const isStack = axes.value !== "";
  byId("voxel-option").hidden = !isStack;
  byId("page-option").hidden = isStack ? !/t/i.test(axes.value) : pageCount < 2;
  byId("page-name").textContent = isStack ? "Time" : "Page";
  page.max = isStack ? "" : String(pageCount - 1);
  if (!isStack && page.valueAsNumber >= pageCount) page.value = "";
}

export function typedAxes() {
  return axes.value;
}

export function forgetStack() {
  if (axes.value) page.value = "";
  axes.value = voxel.value = "";
}

/**
 * @param {import("../daemon/images.js").Stored} image
 * @param {string} itsAxes empty unless it is a stack
 */
export function offerPartsOf(image, itsAxes) {
  byId("column-option").hidden = !["csv", "json"].includes(image.format);
  byId("header-option").hidden = image.format !== "csv";
  byId("has_alpha-option").hidden = ![2, 4].includes(image.channels);
  const hasPages = image.format === "tiff" && image.pages > 1;
  byId("axes-option").hidden = !itsAxes && !hasPages && image.format !== "npy";
  axes.value = itsAxes;
  if (itsAxes && format.value === "png") format.value = "tiff";
  pageCount = image.pages;
  isAnimation = pageCount > 1 && ["gif", "webp", "png", "avif"].includes(image.format);
  offerPages();
  if (isAnimation && !page.value && !animates()) format.value = "webp";
  offerFormatOptions();
}

/** @param {[string, HTMLInputElement | HTMLSelectElement]} choice */
function isChosen([, control]) {
  return control.value && !control.parentElement?.hidden;
}

/** @returns {Record<string, string>} */
export function inputQuery() {
  const chosen = choices.filter(isChosen);
  const query = Object.fromEntries(chosen.map(([key, control]) => [key, control.value]));
  if (!byId("column-option").hidden && column.value) query.column = column.value;
  if (!byId("page-option").hidden) query.page = page.value || "0";
  if (axes.value) query.axes = axes.value;
  if (axes.value && voxel.value) query.voxel = voxel.value;
  return query;
}

/** @returns {Record<string, string>} */
export function outputQuery() {
  const lossy = Object.entries(isLossy() ? { quality, max_bytes: maxBytes } : {});
  const chosen = [...lossy, ...outputChoices].filter(isChosen);
  const query = Object.fromEntries(chosen.map(([key, control]) => [key, control.value]));
  const input = inputQuery();
  if (animates() && !page.value) delete input.page;
  return { format: format.value, ...query, ...input };
}

/** @param {URLSearchParams} query */
export function setOptions(query) {
  format.value = query.get("format") ?? "";
  format.value ||= "png";
  quality.value = query.get("quality") ?? "";
  maxBytes.value = query.get("max_bytes") ?? "";
  column.value = query.get("column") ?? "";
  axes.value = query.get("axes") ?? "";
  voxel.value = query.get("voxel") ?? "";
  page.value = query.get("page") ?? "";
  for (const [key, control] of [...choices, ...outputChoices]) {
    control.value = query.get(key) ?? "";
    if (control.selectedIndex < 0) control.selectedIndex = 0;
    if (control.value) control.closest("details")?.setAttribute("open", "");
  }
  offerFormatOptions();
}
