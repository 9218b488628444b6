// The steps as an <img srcset>, for an original in one of the daemon's sources.
import { encodeSteps, parseSteps, stepsText } from "../pipeline.js";

/** @import { RunSpec } from "../result.js" */
/** @import { Step } from "../pipeline.js" */

const WIDTHS = [320, 640, 960, 1280, 1920];
const DENSITIES = [1, 2, 3];

/**
 * A result of a set size is offered at several densities, and any other at several widths.
 * @param {string} base the daemon's URL, with its slash
 * @param {string} original the source's name and the path in it
 * @param {RunSpec} spec
 */
export function asImg(base, original, { steps, output, size = { width: 1, height: 1 } }) {
  const { dpr = "1", ...options } = output;
  // Beside format=auto, a quality would be on JPEG's scale.
  const format = output.format === "avif" && output.quality ? "avif" : "auto";
  const path = original.split("/").filter(Boolean).map(encodeURIComponent).join("/");
  /**
   * @param {Step[]} all
   * @param {Record<string, string>} more
   */
  const url = (all, more = {}) => {
    const query = new URLSearchParams({ ...options, ...more, format });
    const whole = `${base}v1/sources/${path}?steps=${encodeSteps(stepsText(all))}&${query}`;
    return whole.replaceAll("&", "&amp;");
  };
  /** @param {number} width */
  const narrowed = (width) => url([...steps, ...parseSteps(`resize:width=${width},enlarge=false`)]);

  const hasSize = steps.some(({ op, args }) => {
    return op === "resize" && (args.has("width") || args.has("height"));
  });
  const [width, height] = [size.width, size.height].map((side) => Math.round(side / Number(dpr)));
  const widths = [...WIDTHS.filter((each) => each < width), width];
  const candidates = hasSize
    ? DENSITIES.map((ratio) => `${url(steps, ratio > 1 ? { dpr: `${ratio}` } : {})} ${ratio}x`)
    : widths.map((each) => `${narrowed(each)} ${each}w`);
  return [
    `<img src="${hasSize ? url(steps) : narrowed(width)}"`,
    `srcset="${candidates.join(",\n    ")}"`,
    `${hasSize ? "" : 'sizes="100vw" '}width="${width}" height="${height}" alt="">`,
  ].join("\n  ");
}
