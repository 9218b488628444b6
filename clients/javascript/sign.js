// Signing, for a page's server in Node.js, Deno or Bun. Whoever has the key can ask for any result.
import { createHmac } from "node:crypto";

/**
 * Gives the option `sign` for the functions in fovea.js.
 * @param {string} key The text of the daemon's signing-key-file.
 * @returns {(target: string) => string}
 */
export function signer(key) {
  const secret = key?.trim();
  if (!secret) throw new TypeError("The key is empty. Give the text of signing-key-file.");
  return (target) => {
    const signature = createHmac("sha256", secret).update(target).digest("hex");
    return `${target}${target.includes("?") ? "&" : "?"}signature=${signature}`;
  };
}
