// A run as a curl command, or as code for the Python or the Java client.
import { findParam } from "../daemon/catalog.js";
import { nameOf } from "../daemon/images.js";
import { runPath } from "../pipeline.js";

/** @import { Step } from "../pipeline.js" */

/**
 * @typedef {object} Run whose steps the daemon has accepted, so that their names are safe as code
 * @property {string} url the daemon's
 * @property {boolean} needsToken
 * @property {string} input a file's name
 * @property {string} [output] likewise; a measurement has none
 * @property {Step[]} steps
 * @property {Record<string, string>} options of the query, but for the format
 * @property {string} format
 */

const PYTHON_KEYWORDS = new Set(
  ("and as assert async await break class continue def del elif else except finally for from " +
    "global if import in is lambda nonlocal not or pass raise return try while with yield")
    .split(" "),
);

/** @param {string} word */
function shellWord(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * @param {string} part
 * @param {string} file
 */
function formPart(part, file) {
  const name = /^[\w.-]+$/.test(file) ? file : `"${file.replace(/["\\]/g, "\\$&")}"`;
  return `-F ${shellWord(`${part}=@${name}`)}`;
}

/** @param {Run} run */
export function asCurl({ url, needsToken, input, output, steps, options, format }) {
  /** @type {string[]} */
  const parts = [];
  // A file that was uploaded for a parameter travels as a part, since its stored copy will expire.
  const named = steps.map(({ op, args }) => ({
    op,
    args: new Map([...args].map(([key, value = ""]) => {
      const file = nameOf(value);
      if (!file) return [key, value];
      const part = parts.length ? `${key}${parts.length + 1}` : key;
      parts.push(formPart(part, file));
      return [key, part];
    })),
  }));
  const body = parts.length
    ? [formPart("image", input), ...parts].join(" ")
    : `--data-binary ${shellWord(`@${input}`)}`;
  return [
    `curl --fail ${body}${output ? ` -o ${shellWord(output)}` : ""}`,
    ...needsToken ? ['-H "Authorization: Bearer $FOVEA_TOKEN"'] : [],
    shellWord(`${url}/v1/run/${runPath(named, output ? { format, ...options } : options)}`),
  ].join(" \\\n  ");
}

/**
 * @typedef {object} Language
 * @property {(flag: boolean) => string} flag
 * @property {(items: string) => string} list
 * @property {(quoted: string) => string} path
 * @property {(value: number) => string} number
 */

/** @type {Language} */
const PYTHON = {
  flag: (flag) => flag ? "True" : "False",
  list: (items) => `[${items}]`,
  path: (quoted) => quoted,
  number: String,
};

/** @type {Language} */
const JAVA = {
  flag: String,
  list: (items) => `List.of(${items})`,
  path: (quoted) => `Path.of(${quoted})`,
  number: (value) => Math.abs(value) < 2 ** 31 ? String(value) : value.toExponential(),
};

/** A string in Python and in Java alike. */
const quote = JSON.stringify;

/**
 * @param {Language} language
 * @param {string | undefined} type
 * @param {string} value
 */
function literal(language, type, value) {
  const number = (/** @type {string} */ text) => language.number(Number(text));
  if (type === "flag") return language.flag(/^(true|1|yes|on)$/i.test(value));
  if (type === "image") {
    const file = nameOf(value);
    return file ? language.path(quote(file)) : quote(value);
  }
  if (type === "choice" || type === "text" || !/^[-+.\d]/.test(value) || /^0x/i.test(value)) {
    return quote(value);
  }
  return type === "list" ? language.list(value.split(":").map(number).join(", ")) : number(value);
}

/**
 * Each parameter's name, and its value as code.
 * @param {Language} language
 * @param {Step} step
 */
function literals(language, { op, args }) {
  return [...args].map(([key, value = ""]) => {
    return [key, literal(language, findParam(op, key)?.type, value)];
  });
}

/** @param {string} value of the query */
function option(value) {
  return /^\d{1,9}$/.test(value) ? String(Number(value)) : quote(value);
}

/** @param {string} name */
function pythonName(name) {
  return PYTHON_KEYWORDS.has(name) ? `${name}_` : name;
}

/** @param {Run} run */
export function asPython({ url, input, output, steps, options }) {
  const keywords = Object.entries(options).map(([key, value]) => `${key}=${option(value)}`);
  const calls = steps.map((step) => {
    const args = literals(PYTHON, step).map(([key, code]) => `${pythonName(key)}=${code}`);
    return `.${pythonName(step.op)}(${args.join(", ")})`;
  });
  const chain = [
    `fovea.Client(${quote(url)})`,
    `.image(${quote(input)})`,
    ...calls,
    output
      ? `.save(${[quote(output), ...keywords].join(", ")})`
      : `.findings(${keywords.join(", ")})`,
  ];
  return `import fovea\n\n${output ? "" : "print"}(\n    ${chain.join("\n    ")}\n)`;
}

/** @param {Run} run */
export function asJava({ url, input, output, steps, options }) {
  const calls = steps.map((step) => {
    const args = literals(JAVA, step).flatMap(([key, code]) => [quote(key), code]);
    return `.step(${[quote(step.op), ...args].join(", ")})`;
  });
  const chain = [
    `${output ? "" : "var findings = "}Fovea.at(${quote(url)})`,
    `.image(${JAVA.path(quote(input))})`,
    ...calls,
    ...Object.entries(options).map(([key, value]) => `.option(${quote(key)}, ${option(value)})`),
    output ? `.save(${JAVA.path(quote(output))});` : ".findings();",
  ].join("\n    ");
  const types = ["fovea.client.Fovea", "java.nio.file.Path"];
  if (chain.includes("List.of(")) types.push("java.util.List");
  return `${types.map((type) => `import ${type};\n`).join("")}\n${chain}`;
}
