// Moving the camera by mouse, touch and keyboard.
import { byId } from "../dom.js";

/** @import { Camera } from "./camera.js" */

const KEY_PAN = 40;
const ZOOM_PER_WHEEL_PIXEL = 1.002;
const PIXELS_PER_WHEEL_LINE = 30;

/**
 * One pointer drags, and two pinch.
 * @param {HTMLElement} surface
 * @param {Camera} camera
 * @param {() => void} moved
 */
function watchPointers(surface, camera, moved) {
  /** @type {Map<number, {x: number, y: number}>} */
  const pointers = new Map();
  surface.addEventListener("pointerdown", (event) => {
    surface.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
  });
  surface.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
  surface.addEventListener("pointermove", ({ pointerId, offsetX: x, offsetY: y }) => {
    const last = pointers.get(pointerId);
    if (!last) return;
    pointers.set(pointerId, { x, y });
    const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
    if (other) {
      const gap = Math.hypot(last.x - other.x, last.y - other.y) || 1;
      camera.zoomTo(camera.zoom * Math.hypot(x - other.x, y - other.y) / gap, other.x, other.y);
    } else {
      camera.pan(x - last.x, y - last.y);
    }
    moved();
  });
  surface.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? PIXELS_PER_WHEEL_LINE : 1);
    camera.zoomTo(camera.zoom * ZOOM_PER_WHEEL_PIXEL ** -pixels, event.offsetX, event.offsetY);
    moved();
  }, { passive: false });
  surface.addEventListener("dblclick", (event) => {
    if (camera.isFitted) camera.zoomTo(Math.ceil(4 * camera.zoom), event.offsetX, event.offsetY);
    else camera.fit();
    moved();
  });
}

/**
 * @param {HTMLElement} surface
 * @param {Camera} camera
 * @param {() => void} moved
 */
export function watchGestures(surface, camera, moved) {
  // By powers of two, at which every pixel has the same size.
  const zoomIn = () => camera.zoomTo(2 ** (Math.floor(Math.log2(camera.zoom)) + 1));
  const zoomOut = () => camera.zoomTo(2 ** (Math.ceil(Math.log2(camera.zoom)) - 1));
  const toggle = () => camera.isFitted ? camera.zoomTo(1) : camera.fit();
  /** @type {Record<string, (() => void) | undefined>} */
  const keys = {
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    "0": () => camera.fit(),
    "1": () => camera.zoomTo(1),
    ArrowLeft: () => camera.pan(KEY_PAN, 0),
    ArrowRight: () => camera.pan(-KEY_PAN, 0),
    ArrowUp: () => camera.pan(0, KEY_PAN),
    ArrowDown: () => camera.pan(0, -KEY_PAN),
  };
  surface.addEventListener("keydown", (event) => {
    const action = keys[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    moved();
  });
  const buttons = { "zoom-in": zoomIn, "zoom-out": zoomOut, zoom: toggle };
  for (const [id, action] of Object.entries(buttons)) {
    byId(id).addEventListener("click", () => {
      action();
      moved();
    });
  }
  watchPointers(surface, camera, moved);
}
