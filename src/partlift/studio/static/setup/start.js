// The first screen of a project: where its landmarks come from.

import { get, post } from "../api.js";
import { counted, fill, h, icon, toast } from "../dom.js";
import { project, refresh } from "../project.js";
import { editLandmarks } from "./landmarks.js";

const choice = (iconName, title, text, onclick) =>
  h("button", { class: "choice", onclick }, icon(iconName), h("b", {}, title), h("span", {}, text));

async function importExport(name, button) {
  button.disabled = true;
  try {
    const { photos, objects, remarks } = await post("import", undefined, { name });
    toast(`Imported ${counted(objects, "object")} in ${counted(photos, "photo")}.`);
    for (const remark of remarks) toast(remark, { seconds: 20 });
    await refresh();
  } finally {
    button.disabled = false;
  }
}

function exportRow(name) {
  const button = h("button", { onclick: () => importExport(name, button) }, "Import");
  const text = name.endsWith("/") ? `All label files in ${name === "./" ? project.name : name}` : name;
  return h("div", { class: "row" }, icon("file"), h("span", { class: "name" }, text), button);
}

export function startScreen() {
  const fromTemplate = (name) => async () => editLandmarks([await get(`templates/${name}`)]);
  const exports = h("div", { class: "rows exports" });
  get("exports").then(({ names }) =>
    fill(
      exports,
      names.length
        ? names.map(exportRow)
        : h(
            "p",
            { class: "note" },
            "None found. Copy an export and its photos into the project's folder, then reload.",
          ),
    ),
  );
  return h(
    "div",
    { class: "start" },
    h("h1", {}, "What is in your photos?"),
    h(
      "p",
      { class: "lead" },
      `Choose the landmarks to label: corners, hubs, tips, any point that you can find again from another side.`,
    ),
    h(
      "div",
      { class: "choices" },
      choice("pencil", "Your own object", "Name its landmarks, their mirror pairs and edges.", () =>
        editLandmarks([]),
      ),
      choice(
        "car",
        "Car",
        "Wheels, lights, mirrors and roof. Four clicks place the rest.",
        fromTemplate("car"),
      ),
      choice(
        "cube",
        "Box",
        "The 8 corners of a crate, parcel or cabinet. Four clicks place the rest.",
        fromTemplate("box"),
      ),
    ),
    h("h3", {}, "Or go on from an existing export, which is left as it is"),
    exports,
  );
}
