// A slider and a box that show the same number.
import { clamp, html } from "../dom.js";
import { scaleFor, TRAVEL } from "./scale.js";

/** @import { Field } from "./controls.js" */

/** @type {Record<string, number | undefined>} */
const NUDGES = { ArrowLeft: -5, ArrowDown: -5, ArrowRight: 5, ArrowUp: 5 };

/** @param {Field} field */
export function numberControl({ id, op, param, value, side, set }) {
  const scale = scaleFor(op, param, side);
  const slider = html("input", { type: "range", max: TRAVEL, "aria-label": param.name });
  const box = html("input", {
    id,
    type: "number",
    value,
    min: param.min,
    max: param.max,
    step: param.type === "integer" ? 1 : "any",
    placeholder: String(param.default ?? (param.required ? "" : "auto")),
  });

  function show() {
    const number = Number(box.value || param.default);
    const position = scale.position(number || 0);
    if (scale.value(slider.valueAsNumber) !== number) slider.valueAsNumber = position;
    slider.ariaValueText = box.value || box.placeholder;
    slider.classList.toggle("unset", Number.isNaN(number));
    slider.style.setProperty("--filled", `${100 * slider.valueAsNumber / TRAVEL}%`);
  }

  function slide() {
    const next = String(scale.value(slider.valueAsNumber));
    const hasChanged = next !== box.value;
    box.value = next;
    show();
    if (hasChanged) set(next);
  }

  slider.addEventListener("input", slide);
  // One press must reach the next value, however much travel lies between the two.
  slider.addEventListener("keydown", (event) => {
    const nudge = NUDGES[event.key];
    if (!nudge) return;
    event.preventDefault();
    let position = slider.valueAsNumber;
    const from = scale.value(position);
    do {
      position = clamp(position + nudge, 0, TRAVEL);
    } while (scale.value(position) === from && position > 0 && position < TRAVEL);
    slider.valueAsNumber = position;
    slide();
  });
  box.addEventListener("input", () => {
    if (box.validity.badInput) return;
    show();
    set(box.value);
  });
  show();
  return [slider, box];
}
