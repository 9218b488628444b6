// Images to begin with, each with steps that suit it. docs/playground.md credits them.
import { request } from "../daemon/api.js";
import { byId, html } from "../dom.js";

/** @typedef {{name: string, title: string, steps: string}} Sample */

/** @type {Sample[]} */
export const SAMPLES = [
  { name: "shaken.jpg", title: "Undo a camera shake", steps: "deblur" },
  {
    name: "coffee.jpg",
    title: "Tune with sliders",
    steps: "adjust:brightness=0.04,saturation=0.7/unsharp:sigma=2,amount=1.2",
  },
  {
    name: "coins.jpg",
    title: "Count and measure",
    steps: "canny:sigma=2/close:radius=2/fillholes/open:radius=4,shape=disk/label/regions",
  },
];

/** @param {Sample} sample */
export async function fetchSample({ name }) {
  return new File([await (await request(`playground/samples/${name}`)).blob()], name);
}

/** @param {(sample: Sample) => void} onChoice */
export function offerSamples(onChoice) {
  for (const sample of SAMPLES) {
    const image = html("img", { src: `playground/samples/${sample.name}`, alt: "" });
    const button = html("button", {}, image, html("span", {}, sample.title));
    button.addEventListener("click", () => onChoice(sample));
    byId("samples").append(button);
  }
}
