// Dark or light: as the system has it, until the user chooses.
import { byId } from "./dom.js";
import { recall, remember } from "./storage.js";

export function setUpTheme() {
  const root = document.documentElement;
  root.dataset.theme = recall("localStorage", "theme");
  byId("theme").addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    remember("localStorage", "theme", root.dataset.theme);
  });
}
