// The dialog in which an operation is searched for and chosen.
import { catalog } from "../daemon/catalog.js";
import { byId, clamp, dialogById, html, typedById } from "../dom.js";

/** @import { Op } from "../daemon/catalog.js" */

const dialog = dialogById("picker");
const search = typedById("search", HTMLInputElement);
const list = byId("choices");
/** @type {Op[]} */
let matches = [];
let active = 0;
/** @type {(op: Op) => void} */
let onChoice;

/**
 * What people who are no image scientists call these.
 * @type {Record<string, string[] | undefined>}
 */
const EVERYDAY_WORDS = {
  resize: ["thumbnail", "scale", "shrink", "smaller", "enlarge", "smart crop", "avatar", "square"],
  composite: ["logo", "watermark", "overlay", "badge", "stamp", "sticker"],
  text: ["caption", "title", "price", "words", "write", "watermark"],
  placeholder: ["blurhash", "thumbhash", "lqip", "preview", "dominant color"],
  crop: ["cut"],
  project: ["mip", "z-stack"],
  trim: ["autocrop", "whitespace", "remove border"],
  pad: ["border", "frame", "margin"],
  flatten: ["background", "transparency"],
  flip: ["mirror"],
  rotate: ["turn"],
  deskew: ["straighten"],
  gaussian: ["blur", "soften", "smooth"],
  unsharp: ["sharpen", "crisp"],
  gray: ["black and white", "grayscale", "greyscale", "monochrome"],
  invert: ["negative"],
  gamma: ["brighten", "darken", "brightness"],
  normalize: ["contrast", "auto levels"],
  nlmeans: ["denoise", "noise", "grain"],
};

/**
 * Lower is better, and -1 is no match.
 * @param {Op} op
 * @param {string} wanted
 */
function rank({ name, family, summary }, wanted) {
  const text = `${name} ${family} ${summary}`.toLowerCase();
  const words = EVERYDAY_WORDS[name] ?? [];
  return [
    name === wanted,
    words.includes(wanted.replace(/s$/, "")) || words.includes(wanted),
    name.startsWith(wanted),
    words.some((word) => word.startsWith(wanted)),
    summary.toLowerCase().startsWith(wanted),
    name.includes(wanted),
    wanted.split(/\s+/).every((word) => text.includes(word)),
  ].indexOf(true);
}

/** @param {number} index */
function activate(index) {
  list.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  active = clamp(index, 0, matches.length - 1);
  const option = list.children[active];
  option?.setAttribute("aria-selected", "true");
  option?.scrollIntoView({ block: "nearest" });
  search.setAttribute("aria-activedescendant", option?.id ?? "");
}

/** @param {Op} op */
function choose(op) {
  dialog.close();
  onChoice(op);
}

/** @param {Op} op */
function optionFor(op) {
  const option = html(
    "div",
    { id: `op-${op.name}`, role: "option" },
    html("strong", {}, op.name),
    html("span", { class: "hint" }, op.summary),
    html("span", { class: "badge" }, op.family),
  );
  option.addEventListener("click", () => choose(op));
  return option;
}

function filter() {
  const wanted = search.value.trim().toLowerCase();
  matches = [...catalog.values()]
    .filter((op) => rank(op, wanted) >= 0)
    .sort((a, b) => rank(a, wanted) - rank(b, wanted));
  list.replaceChildren(...matches.map(optionFor));
  activate(0);
}

search.addEventListener("input", filter);
search.addEventListener("keydown", (event) => {
  if (event.key === "ArrowDown") activate(active + 1);
  else if (event.key === "ArrowUp") activate(active - 1);
  else if (event.key === "Enter" && matches.length) choose(matches[active]);
  else return;
  event.preventDefault();
});

/** @param {(op: Op) => void} then is not called if the dialog is dismissed */
export function pickOperation(then) {
  onChoice = then;
  search.value = "";
  search.placeholder = `Search ${catalog.size} operations`;
  dialog.showModal();
  filter();
}
