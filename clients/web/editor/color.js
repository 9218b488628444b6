// A color as text, with a color picker beside it.
import { clamp, html } from "../dom.js";
import { contextOf } from "../stage/pixels.js";

/**
 * As #rrggbb, from any way in which the daemon takes a color.
 * @param {string} text
 */
function hexOf(text) {
  const numbers = /^0x/i.test(text) ? [NaN] : text.split(":").map(Number);
  const [red, green, blue] = numbers.length < 3 ? Array(3).fill(numbers[0]) : numbers;
  const context = contextOf(html("canvas", { width: 1, height: 1 }));
  context.fillStyle = isNaN(red)
    ? text.replace(/^0x/i, "#").replace(/^(#\w{6})\w\w$|^(#\w{3})\w$/, "$1$2")
    : `rgb(${[red, green, blue].map((share) => 255 * clamp(share, 0, 1)).join(" ")})`;
  return /^#/.test(String(context.fillStyle)) ? String(context.fillStyle) : "#000000";
}

/** @param {import("./controls.js").Field} field */
export function colorControl({ id, param, value, set }) {
  const placeholder = "0xff8800, or a name";
  const box = html("input", { id, type: "text", value, placeholder, spellcheck: "false" });
  const picker = html("input", { type: "color", "aria-label": `Pick the ${param.name}` });
  picker.value = hexOf(value || "white");
  box.addEventListener("input", () => {
    // People also type numbers with commas or spaces.
    const text = box.value.split(/[\s,;:]+/).filter(Boolean).join(":");
    picker.value = hexOf(text || "white");
    set(text);
  });
  picker.addEventListener("input", () => {
    const alpha = box.value.match(/^(?:0x|#)\w{6}(\w\w)$/i)?.[1] ?? "";
    set(box.value = picker.value.replace("#", "0x") + alpha);
  });
  return [box, picker];
}
