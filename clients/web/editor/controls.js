// A control for each type of parameter.
import { isId, nameOf, store } from "../daemon/images.js";
import { html } from "../dom.js";
import { colorControl } from "./color.js";
import { numberControl } from "./number.js";

/** @import { Op, Param } from "../daemon/catalog.js" */

/**
 * @typedef {object} Field
 * @property {string} id for the element that the label names
 * @property {Op} op
 * @property {Param} param
 * @property {string} value empty where it is left out
 * @property {number} side the image's longer one
 * @property {(value: string) => void} set
 * @property {(error: Error) => void} fail
 */

/** @param {Field} field */
function flagControl({ id, param, value, set }) {
  const checked = value ? /^(true|1|yes|on)$/i.test(value) : param.default === true;
  const box = html("input", { id, type: "checkbox", checked });
  box.addEventListener("change", () => set(String(box.checked)));
  return [box];
}

/** @param {Field} field */
function choiceControl({ id, param, value, set }) {
  const select = html("select", { id }, ...(param.choices ?? []).map((name) => new Option(name)));
  if (param.default === undefined) select.prepend(new Option("auto", ""));
  select.value = value || String(param.default ?? "");
  select.addEventListener("change", () => set(select.value));
  return [select];
}

/** @param {Field} field */
function textControl({ id, param, value, set }) {
  const isList = param.type === "list";
  const placeholder = isList ? "numbers, as a:b:c" : undefined;
  const box = html("input", { id, type: "text", value, placeholder, spellcheck: "false" });
  // People also type lists with commas or spaces.
  const tidy = () => box.value.split(/[\s,;:]+/).filter(Boolean).join(":");
  box.addEventListener("input", () => set(isList ? tidy() : box.value));
  return [box];
}

/** @param {Field} field */
function imageControl({ id, value, set, fail }) {
  const chooser = html("input", { type: "file", hidden: true });
  const button = html("button", { title: "Choose a file, or drop one here" }, "Add image…");
  const select = html("select", { id }, new Option("none", ""), new Option("original", "image"));
  if (value && value !== "image") {
    select.add(new Option(nameOf(value) ?? (isId(value) ? "a stored image" : value), value));
  }
  select.value = value;
  select.addEventListener("change", () => set(select.value));
  button.addEventListener("click", () => chooser.click());
  /** @param {File} [file] */
  const take = (file) => {
    if (!file) return;
    store(file).then((stored) => {
      select.add(new Option(file.name, stored.id, false, true));
      set(stored.id);
    }, fail);
  };
  chooser.addEventListener("change", () => take(chooser.files?.[0]));
  for (const target of [select, button]) {
    target.addEventListener("drop", (event) => {
      event.preventDefault(); // so that the page does not open it as the main image
      take(/** @type {DragEvent} */ (event).dataTransfer?.files[0]);
    });
  }
  return [select, button, chooser];
}

/** @type {Record<string, ((field: Field) => HTMLElement[]) | undefined>} */
const CONTROLS = {
  real: numberControl,
  integer: numberControl,
  flag: flagControl,
  choice: choiceControl,
  image: imageControl,
  color: colorControl,
};

/**
 * A row of a step's card: the name, the control, and the help.
 * @param {Field} field
 */
export function fieldRow(field) {
  const { name, type, format, help } = field.param;
  const controls = (CONTROLS[format ?? type] ?? textControl)(field);
  for (const control of controls) control.setAttribute("aria-description", help);
  const label = html("label", { for: field.id }, name);
  const note = html("p", { class: "hint" }, help);
  return html("div", { class: "field", "data-name": name, title: help }, label, ...controls, note);
}
