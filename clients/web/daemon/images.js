// Files that are uploaded once, and then named by their ids.
import { request, requestJson } from "./api.js";

/**
 * @typedef {object} Stored
 * @property {string} id
 * @property {File} file
 * @property {number} width
 * @property {number} height
 * @property {number} channels
 * @property {number} pages
 * @property {string} format
 */

/** @type {Map<string, string>} */
const names = new Map();

/** @param {string} text */
export function isId(text) {
  return /^[0-9a-f]{32}$/.test(text);
}

/**
 * The name of the file that this page stored under the id, if it did.
 * @param {string} id
 */
export function nameOf(id) {
  return names.get(id);
}

/**
 * @param {File} file
 * @param {AbortSignal} [signal]
 * @returns {Promise<Stored>}
 */
export async function store(file, signal) {
  const receipt = await requestJson("v1/images", { method: "POST", body: file, signal });
  names.set(receipt.id, file.name);
  return { ...receipt, file };
}

/** @param {string} id */
export async function fetchStored(id) {
  const blob = await (await request(`v1/images/${id}`)).blob();
  return new File([blob], `image.${blob.type.replace(/.*[/-]/, "")}`);
}

/**
 * A URL that needs no token.
 * @param {string} path from /v1/images on
 * @param {number} seconds for which it holds
 * @returns {Promise<string>}
 */
export async function sign(path, seconds) {
  const body = JSON.stringify({ url: path, expires_in: seconds });
  return (await requestJson("v1/sign", { method: "POST", body })).url;
}
