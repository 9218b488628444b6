// Canvases, and reading pixels back from images.

/** @param {HTMLCanvasElement} canvas */
export function contextOf(canvas) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/**
 * @param {number} width
 * @param {number} height
 */
export function scratch(width, height) {
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  return /** @type {OffscreenCanvasRenderingContext2D} */ (context);
}

/**
 * Red, green, blue and alpha.
 * @param {ImageBitmap} bitmap
 * @param {number} x
 * @param {number} y
 */
export function pixelAt(bitmap, x, y) {
  const context = scratch(1, 1);
  context.drawImage(bitmap, -x, -y);
  return [...context.getImageData(0, 0, 1, 1).data];
}

/**
 * Makes the canvas hold the image in a file, at its own size.
 * @param {HTMLCanvasElement} canvas
 * @param {Blob} file
 * @param {AbortSignal} signal
 */
export async function paint(canvas, file, signal) {
  const bitmap = await createImageBitmap(file);
  signal.throwIfAborted();
  canvas.width = bitmap.width;
  canvas.height = bitmap.height;
  contextOf(canvas).drawImage(bitmap, 0, 0);
  bitmap.close();
}
