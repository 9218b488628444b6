// Whether the page is at work, how far a long job has come, and trouble that is no step's.
import { byId, typedById } from "./dom.js";

/** @param {boolean} isBusy */
export function showBusy(isBusy) {
  byId("viewer").ariaBusy = String(isBusy);
  byId("progress").hidden = true;
}

/** @type {import("./daemon/job.js").OnProgress} */
export function showProgress({ state, progress }) {
  const bar = typedById("progress-bar", HTMLProgressElement);
  const percent = progress ? ` ${Math.round(100 * progress)}%` : "…";
  byId("progress").hidden = false;
  byId("progress-text").textContent = state === "queued" ? "Waiting…" : `Working${percent}`;
  if (progress) bar.value = progress;
  else bar.removeAttribute("value");
}

/** @param {string} message empty to clear it */
export function showTrouble(message) {
  byId("trouble").textContent = message;
}

/**
 * Only a result of the steps as they stand can be taken away. An older one is dimmed.
 * @param {boolean} isCurrent
 */
export function showCurrent(isCurrent) {
  document.body.classList.toggle("stale", !isCurrent);
  for (const id of ["download", "share"]) typedById(id, HTMLButtonElement).disabled = !isCurrent;
}
