// Settings that outlive a reload. A browser may deny storage, and then they do not.

/**
 * @param {"localStorage" | "sessionStorage"} place
 * @param {string} name
 */
export function recall(place, name) {
  try {
    return globalThis[place].getItem(`fovea-${name}`) ?? "";
  } catch {
    return "";
  }
}

/**
 * @param {"localStorage" | "sessionStorage"} place
 * @param {string} name
 * @param {string} value
 */
export function remember(place, name, value) {
  try {
    globalThis[place].setItem(`fovea-${name}`, value);
  } catch {
    // It holds for this page alone.
  }
}
