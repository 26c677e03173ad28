// Files from the user's desktop: dropped, chosen, and added to the project.

import { post } from "./api.js";
import { counted, h, toast } from "./dom.js";
import { refresh } from "./project.js";

export function onDrop(receive) {
  const highlight = (on) => document.body.classList.toggle("dropping", on);
  addEventListener("dragover", (event) => {
    event.preventDefault();
    highlight(event.dataTransfer.types.includes("Files"));
  });
  addEventListener("dragleave", (event) => event.relatedTarget || highlight(false));
  addEventListener("drop", (event) => {
    event.preventDefault();
    highlight(false);
    if (event.dataTransfer.files.length) receive([...event.dataTransfer.files]);
  });
}

export function choose(receive, attributes) {
  const onchange = (event) => event.target.files.length && receive([...event.target.files]);
  h("input", { type: "file", onchange, ...attributes }).click();
}

/** Copy photos, and varied frames of videos, into the project. Returns their names there. */
export async function addToProject(files) {
  const added = [];
  const note = toast("", { seconds: 3600 });
  for (const file of files) {
    note.textContent = `Adding ${file.name}…`;
    try {
      added.push(...(await post("uploads", file, { name: file.name })).added);
    } catch (error) {
      toast(error.message, { kind: "error" });
    }
  }
  note.remove();
  if (added.length) toast(`Added ${counted(added.length, "photo")}.`);
  await refresh();
  return added;
}
