// The list of steps, as cards and as text.
import { catalog, exampleSteps, findParam } from "../daemon/catalog.js";
import { byId, html, iconButton, typedById } from "../dom.js";
import { parseSteps, stepsText } from "../pipeline.js";
import { fieldRow } from "./controls.js";
import { pickOperation } from "./picker.js";

/** @import { Problem } from "../daemon/api.js" */
/** @import { Step } from "../pipeline.js" */

/** Half a name is not yet a mistake. */
const TYPING_PAUSE_MS = 400;

export class Editor {
  /** @type {Step[]} */
  #steps = [];
  #side = 1000;
  #list = byId("steps");
  #text = typedById("text", HTMLTextAreaElement);
  #typing = 0;
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    byId("add").addEventListener("click", () => {
      pickOperation((op) => {
        const step = exampleSteps(op)[0] ?? { op: op.name, args: new Map() };
        this.#splice(this.#steps.length, 0, step);
        this.#focus(this.#steps.length - 1, ".field > :is(input, select)");
      });
    });
    this.#text.addEventListener("input", () => {
      clearTimeout(this.#typing);
      this.#typing = setTimeout(() => this.#readText(), TYPING_PAUSE_MS);
    });
    this.#text.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      this.#readText();
    });
  }

  /** Those that are switched on. */
  get steps() {
    return this.#steps.filter((step) => !step.skipped);
  }

  /** @param {string} text */
  load(text) {
    this.#text.value = text;
    this.#readText();
  }

  /** @param {number} side the image's longer one, to which sliders of places and sizes reach */
  fitTo(side) {
    this.#side = side;
    this.#draw();
  }

  /**
   * Shows a problem beside its step, and returns whether it names one.
   * @param {Problem} problem
   */
  blame(problem) {
    const step = problem.stepNumber
      ? this.steps[problem.stepNumber - 1]
      : this.steps.find(({ op }) => op === problem.step);
    if (!step) return false;
    const name = problem.parameter ?? "";
    // The daemon's advice is for curl.
    const lacksImage = findParam(step.op, name)?.type === "image" && !step.args.get(name);
    this.#mark(step, lacksImage ? `Add an image as the ${name}.` : problem.message, name);
    return true;
  }

  acquit() {
    for (const note of this.#list.querySelectorAll(".problem")) note.remove();
    for (const faulty of this.#list.querySelectorAll(".faulty")) faulty.classList.remove("faulty");
  }

  /**
   * @param {Step} step
   * @param {string} message
   * @param {string} parameter
   */
  #mark(step, message, parameter = "") {
    this.acquit();
    const card = this.#list.children[this.#steps.indexOf(step)];
    const field = card.querySelector(`[data-name="${CSS.escape(parameter)}"]`);
    const note = html("p", { class: "problem", role: "alert" }, message);
    card.classList.add("faulty");
    field?.classList.add("faulty");
    if (field) field.after(note);
    else card.append(note);
    if (document.activeElement !== this.#text) note.scrollIntoView({ block: "nearest" });
  }

  #readText() {
    clearTimeout(this.#typing);
    this.#steps = parseSteps(this.#text.value);
    this.#draw();
    this.#onChange();
  }

  #changed() {
    this.#text.value = stepsText(this.steps);
    this.#onChange();
  }

  /**
   * @param {number} start
   * @param {number} count
   * @param {...Step} steps
   */
  #splice(start, count, ...steps) {
    this.#steps.splice(start, count, ...steps);
    this.#draw();
    this.#changed();
  }

  /**
   * Drawing replaces the element that had the focus.
   * @param {number} index of a card
   * @param {string} selector
   */
  #focus(index, selector) {
    const card = this.#list.children[index];
    const target = card?.querySelector(`${selector}:enabled`) ?? card?.querySelector("input");
    /** @type {HTMLElement} */ (target ?? byId("add")).focus();
  }

  #draw() {
    this.#list.replaceChildren(...this.#steps.map((step, index) => this.#card(step, index)));
  }

  /**
   * @param {number} index
   * @param {"up" | "down"} way
   */
  #moveButton(index, way) {
    const to = way === "up" ? index - 1 : index + 1;
    const button = iconButton(way, `Move ${this.#steps[index].op} ${way}`, () => {
      const first = Math.min(index, to);
      this.#splice(first, 2, this.#steps[first + 1], this.#steps[first]);
      this.#focus(to, `.${way}`);
    });
    button.classList.add(way);
    button.disabled = !this.#steps[to];
    return button;
  }

  /**
   * @param {Step} step
   * @param {number} index
   */
  #heading(step, index) {
    const toggle = html("input", { type: "checkbox", class: "switch", checked: !step.skipped });
    toggle.addEventListener("change", () => {
      step.skipped = !toggle.checked;
      this.#changed();
    });
    const remove = iconButton("close", `Remove ${step.op}`, () => {
      this.#splice(index, 1);
      this.#focus(index, ".switch");
    });
    const moves = [this.#moveButton(index, "up"), this.#moveButton(index, "down")];
    const name = html("label", { title: "Switch this step on or off" }, toggle, step.op);
    return html("div", { class: "heading" }, name, ...moves, remove);
  }

  /**
   * @param {Step} step
   * @param {number} index
   */
  #card(step, index) {
    const card = html("li", {}, this.#heading(step, index));
    const op = catalog.get(step.op);
    if (!op) return card;
    card.append(html("p", { class: "hint" }, op.summary));
    for (const param of op.params) {
      card.append(fieldRow({
        id: `step${index}-${param.name}`,
        op,
        param,
        value: step.args.get(param.name) ?? "",
        side: this.#side,
        set: (value) => {
          if (value) step.args.set(param.name, value);
          else step.args.delete(param.name);
          this.#changed();
        },
        fail: (error) => this.#mark(step, error.message, param.name),
      }));
    }
    return card;
  }
}
