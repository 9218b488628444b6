// The query's options: the output's format and quality, and the input's page.
import { byId, typedById } from "../dom.js";

const format = typedById("format", HTMLSelectElement);
const quality = typedById("quality", HTMLInputElement);
const page = typedById("page", HTMLInputElement);

export function isLossy() {
  return format.value === "jpeg" || format.value === "webp";
}

/** @param {() => void} onChange */
export function watchOptions(onChange) {
  for (const control of [format, quality, page]) {
    control.addEventListener("input", () => {
      byId("quality-option").hidden = !isLossy();
      onChange();
    });
  }
}

/** @param {number} count in the picture */
export function offerPages(count) {
  byId("page-option").hidden = count < 2;
  page.max = String(count - 1);
  if (page.valueAsNumber >= count) page.value = "0";
}

/** @returns {Record<string, string>} */
export function inputQuery() {
  return byId("page-option").hidden ? {} : { page: page.value || "0" };
}

/** @returns {Record<string, string>} */
export function outputQuery() {
  const lossy = isLossy() && quality.value && { quality: quality.value };
  return { format: format.value, ...lossy, ...inputQuery() };
}

/** @param {URLSearchParams} query */
export function setOptions(query) {
  format.value = query.get("format") ?? "";
  format.value ||= "png";
  quality.value = query.get("quality") ?? "";
  page.value = query.get("page") ?? "0";
  byId("quality-option").hidden = !isLossy();
}
