// The histogram of the result as it is shown, in 8 bits.
import { byId, svg, typedById } from "../dom.js";
import { scratch } from "../stage/pixels.js";

/** A larger image is sampled on a grid, which does not mix its values. */
const MOST_PIXELS = 1 << 19;
const LEVELS = 256, HEIGHT = 100;

/**
 * For red, green and blue, how many pixels have each level. Clear pixels do not count.
 * @param {ImageBitmap} bitmap
 */
function count(bitmap) {
  const stride = Math.ceil(Math.sqrt(bitmap.width * bitmap.height / MOST_PIXELS));
  const width = Math.ceil(bitmap.width / stride), height = Math.ceil(bitmap.height / stride);
  const context = scratch(width, height);
  context.imageSmoothingEnabled = false;
  context.drawImage(bitmap, 0, 0, width, height);
  const { data } = context.getImageData(0, 0, width, height);
  const counts = [0, 1, 2].map(() => new Uint32Array(LEVELS));
  for (let at = 0; at < data.length; at += 4) {
    if (data[at + 3] === 0) continue;
    for (let channel = 0; channel < 3; channel++) counts[channel][data[at + channel]]++;
  }
  return counts;
}

/**
 * @param {Uint32Array} counts
 * @param {number} peak
 */
function outline(counts, peak) {
  const bars = [...counts].map((n) => `V${(HEIGHT * (1 - Math.min(n / peak, 1))).toFixed(1)}h1`);
  return `M0 ${HEIGHT}${bars.join("")}V${HEIGHT}z`;
}

/**
 * @param {Uint32Array[]} channels
 * @param {number} level
 */
function shareAt(channels, level) {
  const total = channels.length * channels[0].reduce((sum, n) => sum + n) || 1;
  return `${(100 * channels.reduce((sum, counts) => sum + counts[level], 0) / total).toFixed(1)}%`;
}

/** @param {ImageBitmap} bitmap */
export function showHistogram(bitmap) {
  const colors = count(bitmap);
  const isGray = colors.every((counts) => counts.every((n, level) => n === colors[0][level]));
  const channels = isGray ? colors.slice(0, 1) : colors;
  const names = isGray ? ["gray"] : ["red", "green", "blue"];
  // Clipped samples pile up at the two ends, and would flatten all the rest.
  const peak = Math.max(...channels.flatMap((counts) => [...counts.subarray(3, -3)])) ||
    Math.max(...channels[0], 1);
  typedById("histogram", SVGSVGElement).replaceChildren(
    ...channels.map((counts, i) => svg("path", { class: names[i], d: outline(counts, peak) })),
  );
  byId("histogram-note").textContent = `${shareAt(channels, 0)} of samples at 0, ` +
    `${shareAt(channels, LEVELS - 1)} at 255`;
}
