// How a slider's travel maps to a number. A parameter's limits can be a billion times its usual
// values, so the slider covers what the examples suggest, and the box beside it takes the rest.
import { exampleSteps } from "../daemon/catalog.js";
import { clamp } from "../dom.js";

/** @import { Op, Param } from "../daemon/catalog.js" */

export const TRAVEL = 1000;
const OPEN_ENDED = 1e5;

/**
 * @param {Op} op
 * @param {Param} param
 */
function usualSize(op, param) {
  const values = [param.default, ...exampleSteps(op).map((step) => step.args.get(param.name))];
  return Math.max(...values.map((value) => Math.abs(Number(value)) || 0));
}

/**
 * @param {Param} param
 * @param {number} usual
 * @param {number} side the image's longer one, which bounds places and sizes
 */
function reach({ type, min = 0, max = 0 }, usual, side) {
  if (max >= OPEN_ENDED) return Math.max(2 * usual, type === "integer" ? side : 1);
  return min < 0 ? Math.max(max, -min) : 10 * Math.max(usual, 1);
}

/**
 * @param {Op} op
 * @param {Param} param a real or an integer
 * @param {number} side
 */
export function scaleFor(op, param, side) {
  const usual = usualSize(op, param);
  const far = reach(param, usual, side);
  const low = Math.max(param.min ?? 0, -far);
  const high = Math.min(param.max ?? 0, Math.max(far, 2 * low));
  // A parabola gives small values more of the travel.
  const power = low >= 0 && high > 4 * usual ? 2 : 1;
  const decimals = param.type === "integer" ? 0 : clamp(3 - Math.floor(Math.log10(high)), 0, 9);
  return {
    /** @param {number} position */
    value(position) {
      const value = low + (high - low) * (position / TRAVEL) ** power;
      const short = param.type === "integer" ? value : Number(value.toPrecision(3));
      return clamp(Number(short.toFixed(decimals)), low, high);
    },
    /** @param {number} value */
    position(value) {
      return Math.round(TRAVEL * clamp((value - low) / (high - low) || 0, 0, 1) ** (1 / power));
    },
  };
}
