// The Label tab: the list, the photo and the panel, or what is still needed before them.

import { url } from "../api.js";
import { counted, emptyState, fill, h, icon, iconButton, toast } from "../dom.js";
import { addToProject, choose } from "../files.js";
import { project } from "../project.js";
import { startScreen } from "../setup/start.js";
import { legend, swatch } from "../wireframe.js";
import { labelCanvas } from "./canvas.js";
import { Editor } from "./editor.js";
import { shortcuts } from "./keys.js";
import * as outlines from "./outline.js";
import { labelPanel } from "./panel.js";
import { photoList } from "./photos.js";
import * as sheets from "./sheets.js";

/** What to do next, in one line. */
function hint(editor) {
  if (!editor.open) return editor.failure;
  if (editor.looking && !editor.objects.length) return "The model is looking…";
  if (editor.tool === "box") return "Drag a box round the object.";
  if (editor.tool === "point") {
    const short = outlines.ENOUGH_POINTS - outlines.placedCount(editor.outline);
    const soon =
      editor.assist && editor.category.has_shape && short > 0 && !outlines.isSuggested(editor.outline);
    const rest = soon ? `${counted(short, "more click")} to place the rest` : "Shift-click if hidden";
    return [
      "Click ",
      h("b", {}, editor.category.landmarks[editor.landmark]),
      h("span", { class: "note" }, `↓ skips · ${rest}`),
    ];
  }
  if (editor.objects.some(outlines.isSuggested))
    return "Diamonds are the model's. Drag any that are off, then accept.";
  return editor.open.sheet.done
    ? "Accepted. Drag a landmark to correct it."
    : "N adds an object. Enter accepts the photo.";
}

export function labelPage() {
  const editor = new Editor();
  const accepted = new Set(); // In this tab, since the list learns of it only at the next poll.
  const addFiles = () => choose(drop, { multiple: true });
  const viewport = labelCanvas(editor);
  const list = photoList(editor, addFiles);
  const keys = shortcuts({ editor, viewport, go, acceptAndGoOn });
  const title = h("span", { class: "title" });
  const advice = h("div", { class: "hint" });
  const conflicts = h("div", { class: "conflicts" });
  const undo = iconButton("undo", "Undo (Ctrl Z)", () => editor.travel(sheets.undo));
  const redo = iconButton("redo", "Redo (Ctrl Shift Z)", () => editor.travel(sheets.redo));
  const assist = h("input", {
    type: "checkbox",
    checked: true,
    onchange: () => editor.set({ assist: assist.checked }),
  });
  const toolbar = h(
    "div",
    { class: "toolbar" },
    iconButton("left", "Previous photo (←)", () => go(-1)),
    iconButton("right", "Next photo (→)", () => go(1)),
    title,
    h("label", { class: "switch", title: "Let the shape and the model place landmarks" }, assist, "Assist"),
    undo,
    redo,
    iconButton(
      "box",
      "Draw the object's box (B)",
      () => editor.open && editor.set({ tool: "box", landmark: null }),
    ),
    iconButton("frame", "Show the whole photo (F)", () => viewport.frame()),
    iconButton("keyboard", "Shortcuts (?)", keys.help),
  );
  const marks = legend(
    [swatch("left"), "left"],
    [swatch("right"), "right"],
    [swatch("middle hollow"), "hidden"],
    [swatch("middle", { diamond: true }), "suggested"],
  );
  const stage = h(
    "div",
    { class: "stage" },
    toolbar,
    conflicts,
    viewport.element,
    h("footer", {}, advice, marks),
  );
  const workspace = h("div", { class: "workspace" }, list.element, stage, labelPanel(editor, acceptAndGoOn));
  const noPhotos = emptyState(
    "photo",
    "Add photos",
    "Drop photos or a video here, or copy photos into the project's folder. 20 to 200 from varied viewpoints are enough.",
    h("button", { class: "primary", onclick: addFiles }, "Choose files"),
  );
  const element = h("section", { id: "label-page" });
  // A clicked button would keep the focus, and with it the Enter key.
  workspace.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());

  function go(by) {
    const name = list.neighbour(by);
    if (name) editor.show(name);
  }

  function acceptAndGoOn() {
    if (!editor.acceptPhoto()) return;
    accepted.add(editor.name);
    const next = list.offer((name) => accepted.has(name));
    if (next) editor.show(next);
    else toast("That was the last photo. Train a model when you are ready.");
  }

  async function drop(files) {
    const [first] = await addToProject(files);
    if (first && project.categories.length) editor.show(first);
  }

  function conflictBar(open) {
    const settle = (keepMine) => async () => {
      await open.resolve(keepMine);
      editor.show(open.name);
    };
    return h(
      "div",
      { class: "conflict", role: "alert" },
      icon("warning"),
      h("span", {}, `${open.name} was changed in another tab, so your edit is not saved.`),
      h("button", { onclick: settle(false) }, "Load theirs"),
      open.fitsProject && h("button", { onclick: settle(true) }, "Keep mine"),
    );
  }

  function drawSaving() {
    const clashing = sheets.unsaved().filter((open) => open.trouble === "conflict");
    if (clashing.length !== conflicts.children.length) fill(conflicts, clashing.map(conflictBar));
    undo.disabled = !sheets.canUndo();
    redo.disabled = !sheets.canRedo();
  }

  let prefetchedFor = null;
  function drawPhoto() {
    const unsure = project.least_sure.slice(0, 10).includes(editor.name) && !editor.open?.sheet.done;
    fill(
      title,
      h("span", { class: "name" }, editor.name),
      unsure && h("span", { class: "tag suggested" }, "model is unsure"),
    );
    fill(advice, (editor.failure || editor.open?.fitsProject) && hint(editor));
    if (!editor.open || prefetchedFor === editor.name) return;
    prefetchedFor = editor.name;
    const next = list.offer((name) => name === editor.name);
    if (next) new Image().src = url("photo", { name: next });
  }

  let showing = null;
  function update() {
    const wanted = !project.categories.length ? "start" : project.photos.length ? "workspace" : "noPhotos";
    if (wanted !== showing)
      fill(element, wanted === "start" ? startScreen() : { workspace, noPhotos }[wanted]);
    showing = wanted;
    if (wanted !== "workspace") return;
    if (!editor.name) editor.show(list.offer(() => false) ?? project.photos[0].name);
    else if (editor.open && !editor.open.fitsProject) editor.show(editor.name);
    else editor.sync();
  }

  sheets.sheets.addEventListener("change", drawSaving);
  editor.addEventListener("change", drawSaving);
  editor.addEventListener("change", drawPhoto);
  project.addEventListener("change", () => {
    for (const photo of project.photos) if (photo.state === "done") accepted.delete(photo.name);
    update();
  });
  drawSaving();
  update();
  return {
    element,
    drop,
    key: (event) => showing === "workspace" && keys.key(event),
    show: (name) => name && showing === "workspace" && editor.show(name),
  };
}
