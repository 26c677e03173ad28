// Keyboard shortcuts, and the dialog that lists them.

import { dialog, h, iconButton } from "../dom.js";
import * as sheets from "./sheets.js";

const MOUSE = [
  ["Click", "Place the chosen landmark"],
  ["Shift-click", "Place it as hidden"],
  ["Drag", "Move a landmark, a box corner or the photo"],
  ["Scroll", "Zoom"],
];

/** Returns the key handler, and a function that opens the list. */
export function shortcuts({ editor, viewport, go, acceptAndGoOn }) {
  // The key as the event names it, as the list shows it, what it does, and the action.
  const anywhere = [
    ["arrowright", "→", "Next photo", () => go(1)],
    ["arrowleft", "←", "Previous photo", () => go(-1)],
    ["ctrl+z", "Ctrl Z", "Undo", () => editor.travel(sheets.undo)],
    ["ctrl+shift+z", "Ctrl Shift Z", "Redo", () => editor.travel(sheets.redo)],
    ["?", "?", "This list", help],
  ];
  const onPhoto = [
    ["enter", "Enter", "Accept the photo and go on", acceptAndGoOn],
    ["arrowdown", "↓", "Next landmark (skip this one)", () => editor.step(1)],
    ["arrowup", "↑", "Previous landmark", () => editor.step(-1)],
    ["h", "H", "Mark the landmark hidden or visible", () => editor.toggleHidden()],
    ["delete", "Delete", "Remove the landmark", () => editor.removePoint()],
    ["escape", "Esc", "Stop placing", () => editor.set({ tool: null, landmark: null })],
    ["n", "N", "New object", () => editor.beginObject()],
    ["o", "O", "Next object", () => editor.select((editor.selected + 1) % (editor.objects.length || 1))],
    ["b", "B", "Draw the object's box", () => editor.set({ tool: "box", landmark: null })],
    ["p", "P", "Place the rest through the 3D shape", () => editor.fit({ asked: true })],
    ["a", "A", "Accept the object", () => editor.acceptObject()],
    ["m", "M", "Swap left and right", () => editor.swapSides()],
    ["x", "X", "Remove the object", () => editor.removeObject()],
    [
      "z",
      "Z",
      "Zoom to the object",
      () => Math.min(...editor.outline.box.slice(2)) && viewport.frame(editor.outline.box),
    ],
    ["f", "F", "Show the whole photo", () => viewport.frame()],
    ["+", "+", "Zoom in", () => viewport.zoom(1.4)],
    ["-", "−", "Zoom out", () => viewport.zoom(1 / 1.4)],
  ];
  const aliases = { backspace: "delete", "=": "+", "ctrl+y": "ctrl+shift+z" };

  function help() {
    const rows = [...MOUSE, ...[...onPhoto, ...anywhere].map((row) => row.slice(1, 3))];
    const element = dialog(
      "shortcuts",
      h(
        "header",
        {},
        h("h2", {}, "Shortcuts"),
        iconButton("close", "Close", () => element.close()),
      ),
      h(
        "div",
        { class: "list" },
        rows.map(([key, text]) => h("div", {}, text, h("kbd", {}, key))),
      ),
    );
  }

  function key(event) {
    const ownsKey = event.key === "Enter" ? "select, :is(a, button):focus-visible" : "select";
    if (event.altKey || event.target.matches(ownsKey) || (event.repeat && event.key === "Enter")) return;
    const modifier = event.ctrlKey || event.metaKey ? (event.shiftKey ? "ctrl+shift+" : "ctrl+") : "";
    const pressed = modifier + event.key.toLowerCase();
    const row = [...anywhere, ...(editor.open ? onPhoto : [])].find(
      ([name]) => name === (aliases[pressed] ?? pressed),
    );
    if (!row) return;
    event.preventDefault();
    row[3]();
  }

  return { key, help };
}
