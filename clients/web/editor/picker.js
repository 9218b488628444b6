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
 * Lower is better, and -1 is no match.
 * @param {Op} op
 * @param {string} wanted
 */
function rank({ name, family, summary }, wanted) {
  const text = `${name} ${family} ${summary}`.toLowerCase();
  return [
    name === wanted,
    name.startsWith(wanted),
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
