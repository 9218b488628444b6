// URLs of a site's images. This file imports nothing and holds no key, so it also runs in a browser.

/**
 * @typedef {object} Site
 * @property {string} [base] Where the daemon or its CDN is, such as "https://img.example".
 * @property {(target: string) => string} [sign] From `signer` in sign.js.
 * @property {Date | number} [expires] When the signature ends, as a date or in Unix seconds.
 *
 * @typedef {Site & Record<string, unknown>} Options
 * Any other key goes into the query: steps, preset, format, quality, v...
 */

/** @param {string} text @param {string} kept Characters to leave as they are. */
function escape(text, kept) {
  return encodeURIComponent(text)
    .replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`)
    .replace(/%[2-7][0-9A-F]/g, (code) => {
      const mark = decodeURIComponent(code);
      return kept.includes(mark) ? mark : code;
    });
}

/**
 * @param {string} path The source's name and the file, not encoded: "shop/2026/hat.heic".
 * @param {Options} [options]
 */
export function sourceUrl(path, { base = "", sign, expires, ...query } = {}) {
  if (expires !== undefined && !sign) throw new TypeError("expires needs sign.");
  if (expires !== undefined) {
    query.expires = Math.floor(expires instanceof Date ? expires.getTime() / 1000 : expires);
  }
  const pairs = Object.entries(query)
    .filter(([, value]) => value !== undefined && value !== null)
    .map(([name, value]) => escape(`${name}=${value}`, "/:,="));
  const file = escape(path.replace(/^\/+/, ""), "/");
  const target = `/v1/sources/${file}${pairs.length ? "?" : ""}${pairs.join("&")}`;
  return base.replace(/\/+$/, "") + (sign ? sign(target) : target);
}

/** @param {string} path @param {number} width @param {Options} options */
function urlAtWidth(path, width, options) {
  /** @type {Options} */
  const query = { steps: undefined, format: "auto", ...options };
  for (const name of ["steps", "preset"]) {
    if (query[name]) query[name] = String(query[name]).replaceAll("{width}", String(width));
  }
  if (!`${options.steps}${options.preset}`.includes("{width}")) {
    query.steps = [`resize:width=${width},enlarge=false`, query.steps].filter(Boolean).join("/");
  }
  return sourceUrl(path, query);
}

/**
 * The value of an <img>'s srcset. Each URL resizes and then runs `steps`, unless `steps` or `preset`
 * has "{width}" in it, which is then filled in. The format is auto unless given.
 * @param {string} path @param {number[]} widths @param {Options} [options]
 */
export function srcset(path, widths, options = {}) {
  return widths.map((width) => `${urlAtWidth(path, width, options)} ${width}w`).join(", ");
}

/**
 * A loader for next/image. Its `src` is a URL, of a file in this source if it begins with `prefix`.
 * Its query becomes `v`. Any other URL is loaded as it is, as are Next.js's own imported images.
 * The other options are as for `srcset`.
 * Next.js runs a loader in the browser too, so never give it `sign`: with tokens on, name public
 * presets, as in {preset: "w{width}"}. Those also set the quality.
 * @param {string} source @param {Options & {prefix?: string}} [options]
 * @returns {(image: {src: string, width: number, quality?: number}) => string}
 */
export function nextLoader(source, { prefix = "/", ...options } = {}) {
  const site = "http://site.invalid/";
  const folder = new URL(prefix.replace(/\/*$/, "/"), site).href;
  return ({ src, width, quality }) => {
    const url = new URL(src, site);
    if (!url.href.startsWith(folder) || url.pathname.includes("/_next/")) return src;
    const path = url.href.slice(folder.length).split(/[?#]/)[0];
    // Unlike decodeURIComponent, this takes a stray % for itself, and never throws.
    const file = new URLSearchParams(`file=${path.replace(/[+&]/g, encodeURIComponent)}`).get(
      "file",
    );
    return urlAtWidth(`${source}/${file}`, width, {
      ...options,
      quality: (options.preset ? undefined : quality) ?? options.quality,
      v: url.search.slice(1) || options.v,
    });
  };
}
