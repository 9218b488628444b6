// The bearer token, and the dialog that asks for it.
import { byId, dialogById, typedById } from "../dom.js";
import { recall, remember } from "../storage.js";

const dialog = dialogById("token-dialog");
const input = typedById("token", HTMLInputElement);
let current = recall("sessionStorage", "token");
/** @type {Promise<boolean> | undefined} */
let answer;

export function token() {
  return current;
}

/**
 * Resolves to whether the user gave one. Requests that fail together share one dialog.
 * @param {string} complaint about the last token, or empty
 * @returns {Promise<boolean>}
 */
export function askForToken(complaint) {
  return answer ??= new Promise((resolve) => {
    let given = false;
    byId("token-problem").textContent = complaint;
    byId("token-form").onsubmit = () => {
      given = true;
      current = input.value.trim();
      remember("sessionStorage", "token", current);
    };
    dialog.onclose = () => {
      answer = undefined;
      resolve(given);
    };
    input.value = current;
    dialog.showModal();
    input.select();
  });
}
