// The operations, as /v1/ops describes them.
import { parseSteps } from "../pipeline.js";
import { requestJson } from "./api.js";

/**
 * @typedef {object} Param
 * @property {string} name
 * @property {string} type real, integer, flag, choice, list, image or text
 * @property {string} [format] "color" for a list that is one
 * @property {string} help
 * @property {boolean} required
 * @property {number | string | boolean} [default]
 * @property {number} [min]
 * @property {number} [max]
 * @property {string[]} [choices]
 *
 * @typedef {object} Op
 * @property {string} name
 * @property {string} family
 * @property {string} summary
 * @property {boolean} measures
 * @property {Param[]} params
 * @property {string[]} examples
 */

/** @type {Map<string, Op>} */
export const catalog = new Map();

export async function loadCatalog() {
  for (const op of (await requestJson("v1/ops")).ops) catalog.set(op.name, op);
}

/**
 * The operation as its examples use it.
 * @param {Op} op
 */
export function exampleSteps(op) {
  return op.examples.flatMap(parseSteps).filter((step) => step.op === op.name);
}

/**
 * @param {string} op
 * @param {string} name
 */
export function findParam(op, name) {
  return catalog.get(op)?.params.find((param) => param.name === name);
}
