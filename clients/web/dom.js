// Building and finding elements. Text only ever enters the page as text nodes, never as markup.

const SVG = "http://www.w3.org/2000/svg";

/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes `false` and `undefined` leave one out
 * @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === undefined) continue;
    element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {...(Node | string)} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...Node} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS(SVG, tag), attributes, children);
}

/**
 * @param {string} icon a name in the page's sprite
 * @param {string} label
 * @param {() => void} onClick
 */
export function iconButton(icon, label, onClick) {
  const image = svg("svg", {}, svg("use", { href: `#i-${icon}` }));
  const button = html("button", { class: "quiet", "aria-label": label, title: label }, image);
  button.addEventListener("click", onClick);
  return button;
}

/** @param {string} id */
export function byId(id) {
  return typedById(id, HTMLElement);
}

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function typedById(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new TypeError(`#${id} is not a ${type.name}`);
  return element;
}

/**
 * The dialog of that id, which its close button and a click beside it dismiss.
 * @param {string} id
 */
export function dialogById(id) {
  const dialog = typedById(id, HTMLDialogElement);
  dialog.querySelector(".dismiss")?.addEventListener("click", () => dialog.close());
  dialog.addEventListener("mousedown", (event) => event.target === dialog && dialog.close());
  return dialog;
}

/** @param {HTMLElement} group of radio buttons */
export function chosen(group) {
  return /** @type {HTMLInputElement} */ (group.querySelector(":checked")).value;
}

/**
 * @param {number} value
 * @param {number} min
 * @param {number} max
 */
export function clamp(value, min, max) {
  return Math.min(Math.max(value, min), max);
}
