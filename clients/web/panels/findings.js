// What the steps measured, and deblur's verdict.
import { byId, html } from "../dom.js";

/** @typedef {Record<string, unknown>} Findings */

const MOST_ROWS = 100, MOST_NUMBERS = 8;

/**
 * @param {unknown} value
 * @returns {string}
 */
function brief(value) {
  if (typeof value === "number" && !Number.isInteger(value)) {
    return String(Number(Math.abs(value) < 1 ? value.toPrecision(3) : value.toFixed(2)));
  }
  if (!Array.isArray(value)) return String(value ?? "–");
  const items = value.slice(0, MOST_NUMBERS).map(brief);
  if (value.length > MOST_NUMBERS) items.push(`… (${value.length})`);
  return items.join(Array.isArray(value[0]) ? "\n" : ", ");
}

/**
 * @param {unknown} value
 * @returns {value is Findings[]}
 */
function isTable(value) {
  return Array.isArray(value) && value[0]?.constructor === Object;
}

/**
 * @param {string} name
 * @param {Findings[]} records
 */
function table(name, records) {
  const columns = Object.keys(records[0]);
  const head = html("tr", {}, ...columns.map((column) => html("th", {}, column)));
  const rows = records.slice(0, MOST_ROWS).map((record) =>
    html("tr", {}, ...columns.map((column) => html("td", {}, brief(record[column]))))
  );
  const count = rows.length < records.length ? `${rows.length} of ${records.length}` : rows.length;
  const whole = html("table", { "aria-label": name }, head, ...rows);
  return [
    html("dl", {}, html("dt", {}, name), html("dd", {}, String(count))),
    html("div", { class: "table", tabindex: 0 }, whole),
  ];
}

/** @param {Findings} findings */
function describe(findings) {
  const entries = Object.entries(findings).filter(([name]) => name !== "op");
  const plain = entries.filter(([, value]) => !isTable(value))
    .flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, brief(value))]);
  return [
    ...findings.op && entries.length ? [html("h3", {}, String(findings.op))] : [],
    ...plain.length ? [html("dl", {}, ...plain)] : [],
    ...entries.flatMap(([name, value]) => isTable(value) ? table(name, value) : []),
  ];
}

/** @param {Findings} [findings] of deblur */
function showVerdict(findings) {
  const verdict = byId("verdict");
  if (!findings) return verdict.replaceChildren();
  const { applied, blur, confidence, reason } = findings;
  const done = blur === "shake" ? "Shake undone." : "Gently sharpened.";
  const sureness = confidence !== undefined && // a forced gentle route has none
    `Confidence ${Number(confidence).toFixed(2)}; it acts from 0.50 up.`;
  verdict.className = applied ? "applied" : "";
  verdict.replaceChildren(
    html("strong", {}, applied ? done : "Left alone."),
    ` ${[reason, sureness].filter(Boolean).join(" ")}`,
  );
}

/** @param {Findings[]} groups of each step, or one of them all */
export function showFindings(groups) {
  const parts = groups.flatMap(describe);
  byId("findings").replaceChildren(...parts);
  byId("findings-panel").hidden = parts.length === 0;
  showVerdict(groups.find((findings) => "applied" in findings && "blur" in findings));
}
