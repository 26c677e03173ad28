// The dialog that names a project's kinds of object, their landmarks, mirror pairs and edges.

import { post, put } from "../api.js";
import { dialog, fill, h, iconButton, segments } from "../dom.js";
import { project, refresh } from "../project.js";

// In a draft, partners and edges refer to landmark objects, so that they survive a removal.
function draftOf({ id = null, name = "", landmarks: names = [], mirror = null, edges = [] }) {
  const landmarks = names.map((each, index) => ({ name: each, was: id === null ? null : index }));
  mirror?.forEach((partner, index) => partner !== index && (landmarks[index].partner = landmarks[partner]));
  return { id, name, landmarks, edges: edges.map((ends) => ends.map((end) => landmarks[end])) };
}

const encoded = ({ id, name, landmarks, edges }) => ({
  id,
  name,
  landmarks: landmarks.map(({ name, was, partner }) => ({
    name,
    was,
    mirror: partner && landmarks.indexOf(partner),
  })),
  edges: edges.map((ends) => ends.map((end) => landmarks.indexOf(end))),
});

function pair(landmark, partner) {
  for (const each of [landmark, partner]) if (each?.partner) each.partner.partner = undefined;
  landmark.partner = partner;
  if (partner) partner.partner = landmark;
}

async function pairByName(landmarks) {
  const { mirror } = await post(
    "mirror",
    landmarks.map(({ name }) => name),
  );
  mirror?.forEach((partner, index) => {
    const [a, b] = [landmarks[index], landmarks[partner]];
    if (a !== b && !a.partner && !b.partner) pair(a, b);
  });
}

export function editLandmarks(categories) {
  const revision = project.categories_revision;
  const drafts = (categories.length ? categories : [{}]).map(draftOf);
  let draft = drafts[0];
  let adding = Promise.resolve();
  const tabs = h("div", { class: "kinds" });
  const table = h("div", { class: "table" });
  const message = h("p", { class: "bad", role: "alert" });
  const kindName = h("input", {
    type: "text",
    placeholder: "forklift",
    oninput: () => {
      draft.name = kindName.value;
      drawTabs();
    },
  });
  const fresh = h("textarea", {
    rows: 1,
    "aria-label": "New landmarks",
    placeholder: "left_fork_tip, right_fork_tip, mast_top",
  });
  const change = (action) => (event) => {
    action(event);
    draw();
  };

  function addTyped() {
    const { landmarks } = draft;
    const names = fresh.value
      .split(/[,;\n\t]/)
      .map((name) => name.trim())
      .filter(Boolean);
    fresh.value = "";
    if (!names.length) return;
    landmarks.push(...names.map((name) => ({ name, was: null })));
    adding = pairByName([...landmarks]).then(() => {
      draw();
      table.scrollTop = table.scrollHeight;
    });
  }

  function landmarkRow(landmark) {
    const menu = (label, none, chosen, choose) =>
      h(
        "select",
        {
          "aria-label": `${label} ${landmark.name}`,
          onchange: change((event) => choose(draft.landmarks[event.target.value])),
        },
        h("option", { value: "" }, none),
        draft.landmarks.map(
          (each, index) =>
            each !== landmark && h("option", { value: index, selected: each === chosen }, each.name),
        ),
      );
    const keepEdges = (keep) => (draft.edges = draft.edges.filter(keep));
    const chip = (ends) =>
      h(
        "button",
        {
          type: "button",
          class: "chip",
          title: "Remove this edge",
          onclick: change(() => keepEdges((each) => each !== ends)),
        },
        `${ends[1].name} ×`,
      );
    const remove = () => {
      pair(landmark, undefined);
      keepEdges((ends) => !ends.includes(landmark));
      draft.landmarks = draft.landmarks.filter((each) => each !== landmark);
    };
    const rename = (event) => {
      landmark.name = event.target.value;
      const index = draft.landmarks.indexOf(landmark);
      for (const option of table.querySelectorAll(`option[value="${index}"]`))
        option.textContent = landmark.name;
    };
    return h(
      "div",
      { class: "line" },
      h("input", { type: "text", value: landmark.name, "aria-label": "Landmark name", oninput: rename }),
      menu("Mirror of", "none", landmark.partner, (other) => pair(landmark, other)),
      h(
        "div",
        { class: "chips" },
        draft.edges.filter((ends) => ends[0] === landmark).map(chip),
        menu("Edge from", "+", null, (other) => other && draft.edges.push([landmark, other])),
      ),
      iconButton("trash", `Remove ${landmark.name}`, change(remove)),
    );
  }

  function drawTabs() {
    const names = drafts.map(({ name }) => name || "unnamed");
    fill(
      tabs,
      drafts.length > 1 &&
        segments(
          "Kind of object",
          names,
          drafts.indexOf(draft),
          change((index) => (draft = drafts[index])),
        ),
      h(
        "button",
        { type: "button", class: "quiet", onclick: change(() => drafts.push((draft = draftOf({})))) },
        "Add another kind",
      ),
      drafts.length > 1 &&
        iconButton(
          "trash",
          "Remove this kind",
          change(() => {
            drafts.splice(drafts.indexOf(draft), 1);
            draft = drafts[0];
          }),
        ),
    );
  }

  function draw() {
    kindName.value = draft.name;
    drawTabs();
    const headings = h(
      "div",
      { class: "line headings" },
      ["Landmark", "Mirror partner", "Edges to"].map((text) => h("span", {}, text)),
    );
    fill(table, draft.landmarks.length > 0 && headings, draft.landmarks.map(landmarkRow));
  }

  async function save() {
    addTyped();
    await adding;
    const kept = (category) =>
      drafts.find(({ id }) => id === category.id)?.landmarks.filter(({ was }) => was !== null).length ?? -1;
    const drops = project.categories.some((category) => kept(category) < category.landmarks.length);
    if (
      drops &&
      !confirm("Labels of what you removed go too. A copy of the label file is kept in the project's folder.")
    )
      return;
    try {
      await put("categories", { drafts: drafts.map(encoded), revision });
    } catch (error) {
      message.textContent = error.message;
      return;
    }
    element.close();
    await refresh();
  }

  fresh.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    addTyped();
  });
  draw();
  const element = dialog(
    "landmark-editor",
    h("header", {}, h("h2", {}, "Landmarks")),
    h("div", { class: "naming" }, h("label", {}, "Object", kindName), tabs),
    table,
    h("div", { class: "adding" }, fresh, h("button", { type: "button", onclick: addTyped }, "Add")),
    h(
      "p",
      { class: "note" },
      "Use the object's own left, right, front and back in the names: they pair the mirror partners and set its axes. Six or more landmarks, not all in one plane, work best.",
    ),
    h(
      "footer",
      {},
      message,
      h("button", { onclick: () => element.close() }, "Cancel"),
      h("button", { class: "primary", onclick: save }, "Save"),
    ),
  );
}
