// The ways in which a file comes: chosen, dropped or pasted.
import { byId, typedById } from "../dom.js";

/** @param {(file: File) => void} onFile */
export function watchForFiles(onFile) {
  const chooser = typedById("file", HTMLInputElement);
  /**
   * @param {Event} event
   * @param {FileList | null | undefined} files
   */
  function take(event, files) {
    if (!files?.length || event.defaultPrevented) return;
    event.preventDefault();
    onFile(files[0]);
  }

  for (const id of ["open", "choose"]) byId(id).addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", (event) => {
    take(event, chooser.files);
    chooser.value = ""; // or the same file could not be chosen again
  });
  document.addEventListener("paste", (event) => take(event, event.clipboardData?.files));
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    document.body.classList.remove("dropping");
    take(event, event.dataTransfer?.files);
  });
}
