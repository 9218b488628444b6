// The query's options: the output's format and quality, and the input's page or column.
import { byId, typedById } from "../dom.js";

const format = typedById("format", HTMLSelectElement);
const quality = typedById("quality", HTMLInputElement);
const page = typedById("page", HTMLInputElement);
const column = typedById("column", HTMLInputElement);

export function isLossy() {
  return format.value === "jpeg" || format.value === "webp";
}

/** @param {() => void} onChange */
export function watchOptions(onChange) {
  for (const control of [format, quality, page, column]) {
    control.addEventListener("input", () => {
      byId("quality-option").hidden = !isLossy();
      onChange();
    });
  }
}

/** @param {import("../daemon/images.js").Stored} picture */
export function offerPartsOf(picture) {
  byId("column-option").hidden = !["csv", "json"].includes(picture.format);
  byId("page-option").hidden = picture.pages < 2;
  page.max = String(picture.pages - 1);
  if (page.valueAsNumber >= picture.pages) page.value = "0";
}

/** @returns {Record<string, string>} */
export function inputQuery() {
  if (!byId("column-option").hidden && column.value) return { column: column.value };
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
  column.value = query.get("column") ?? "";
  page.value = query.get("page") ?? "0";
  byId("quality-option").hidden = !isLossy();
}
