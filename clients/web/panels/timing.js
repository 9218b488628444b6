// Where the daemon's time went, from Server-Timing.
import { byId, html } from "../dom.js";

/** @param {number} ms */
function duration(ms) {
  return ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${ms.toFixed(ms < 100 ? 1 : 0)} ms`;
}

/** @param {string} header */
export function showTiming(header) {
  const entries = [...header.matchAll(/(\w+)(?:;desc="([^"]*)")?;dur=([\d.]+)/g)]
    .map(([, name, op, ms]) => ({ name, op, ms: Number(ms) }));
  const stages = entries.filter(({ op }) => !op), steps = entries.filter(({ op }) => op);
  const rows = stages.flatMap((stage) => stage.name === "compute" ? [stage, ...steps] : stage);
  byId("total-time").textContent = duration(stages.reduce((sum, { ms }) => sum + ms, 0));
  byId("time-bar").replaceChildren(...stages.map(({ name, ms }) => {
    const part = html("span", { class: name });
    part.style.flexGrow = String(1000 * ms);
    return part;
  }));
  byId("times").replaceChildren(...rows.flatMap(({ name, op, ms }) => [
    html("dt", { class: op ? "step" : name }, op ?? name),
    html("dd", {}, duration(ms)),
  ]));
}
