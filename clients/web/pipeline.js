// Steps as data and as text. The daemon judges them, so anything that was typed is kept.

/**
 * @typedef {object} Step
 * @property {string} op
 * @property {Map<string, string | undefined>} args without quotes; a bare word has no value
 * @property {boolean} [skipped]
 */

/** A step and an argument, in which a value in double quotes may hold any mark. */
const STEP = /(?:=\s*"(?:[^"]|"")*"?|[^/])+/g, ARGUMENT = /(?:=\s*"(?:[^"]|"")*"?|[^,])+/g;

/**
 * @param {string} text
 * @param {string} separator
 * @returns {[string, string | undefined]}
 */
function cut(text, separator) {
  const at = text.indexOf(separator);
  return at < 0 ? [text.trim(), undefined] : [text.slice(0, at).trim(), text.slice(at + 1).trim()];
}

/**
 * @param {string} text
 * @returns {[string, string | undefined]}
 */
function parseArgument(text) {
  const [key, value] = cut(text, "=");
  return [key, value?.match(/^"((?:[^"]|"")*)"?$/)?.[1].replaceAll('""', '"') ?? value];
}

/**
 * @param {string} text STEP[/STEP...]
 * @returns {Step[]}
 */
export function parseSteps(text) {
  // In a URL, a step of dots would lead to another route.
  return (text.match(STEP) ?? []).filter((step) => /[^.:,\s]/.test(step)).map((step) => {
    const [op, args = ""] = cut(step, ":");
    return { op, args: new Map(args.match(ARGUMENT)?.map(parseArgument)) };
  });
}

/** @param {string} value */
function quoted(value) {
  return /[/,"]|^\s|\s$/.test(value) ? `"${value.replaceAll('"', '""')}"` : value;
}

/** @param {Step[]} steps */
export function stepsText(steps) {
  return steps.map(({ op, args }) => {
    const pairs = [...args].map(([key, value]) => {
      return value === undefined ? key : `${key}=${quoted(value)}`;
    });
    return pairs.length ? `${op}:${pairs.join(",")}` : op;
  }).join("/");
}

/**
 * Percent-encodes all but the syntax of steps, in a form that can be signed. A slash within quotes
 * is encoded, or a browser would resolve a "/../" there.
 * @param {string} text
 */
export function encodeSteps(text) {
  return encodeURIComponent(text)
    .replace(/%22.*?%22|%(2F|3A|2C|3D)/g, (found, mark) => mark ? decodeURIComponent(found) : found)
    .replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
}

/**
 * The steps and the query, as they follow /v1/run/ or an image's id.
 * @param {Step[]} steps
 * @param {Record<string, string>} query
 */
export function runPath(steps, query) {
  const search = String(new URLSearchParams(query));
  return (encodeSteps(stepsText(steps)) || "convert") + (search && `?${search}`);
}
