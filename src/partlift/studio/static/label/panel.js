// Beside the photo: its objects, the selected one's landmarks, and what `check` doubts.

import { classes, fill, h, icon, iconButton } from "../dom.js";
import { categoryOf, project } from "../project.js";
import { editLandmarks } from "../setup/landmarks.js";
import { SIDES, swatch } from "../wireframe.js";
import * as outlines from "./outline.js";

const only = (action) => (event) => {
  event.stopPropagation();
  action();
};

export function labelPanel(editor, acceptAndGoOn) {
  const objects = h("div", { class: "rows objects" });
  const problems = h("div", { class: "problems" });
  const landmarks = h("div", { class: "rows landmarks" });
  const tools = h("div", { class: "tools" });
  const accept = h("button", { class: "primary wide", onclick: acceptAndGoOn });
  const element = h(
    "aside",
    { class: "panel" },
    h(
      "h3",
      {},
      "Objects",
      iconButton("plus", "New object (N)", () => editor.open && editor.beginObject()),
    ),
    objects,
    problems,
    h(
      "h3",
      {},
      "Landmarks",
      iconButton("pencil", "Edit the landmarks", () => editLandmarks(project.categories)),
    ),
    landmarks,
    h("footer", {}, tools, accept),
  );

  function objectRow(outline, index) {
    const state = outline.crowd
      ? h("span", { class: "note" }, "ignored")
      : outlines.isSuggested(outline)
        ? h("span", { class: "tag suggested" }, "suggested")
        : outline.points.length > 0 &&
          h("span", { class: "note" }, `${outlines.placedCount(outline)} of ${outline.points.length}`);
    return h(
      "div",
      { class: classes("row", { current: index === editor.selected }), onclick: () => editor.select(index) },
      h("span", { class: "name" }, `${categoryOf(outline.category_id).name} ${index + 1}`),
      state,
      iconButton(
        "trash",
        "Remove this object (X)",
        only(() => editor.removeObject(index)),
      ),
    );
  }

  function newObjectRow() {
    const onchange = (event) => {
      editor.newCategoryId = Number(event.target.value);
      editor.beginObject();
    };
    const options = project.categories.map(({ id, name }) =>
      h("option", { value: id, selected: id === editor.category.id }, name),
    );
    const kind =
      options.length > 1
        ? h("select", { onchange, "aria-label": "Kind of object" }, options)
        : editor.category.name;
    return h("div", { class: "row current" }, h("span", { class: "name" }, "New ", kind));
  }

  function landmarkRow(name, index) {
    const point = editor.outline.points[index];
    const look = classes(SIDES[editor.category.sides[index]], { hollow: point?.hidden, absent: !point });
    const [eye, title] = point?.hidden
      ? ["eyeShut", "Hidden: mark visible (H)"]
      : ["eye", "Visible: mark hidden (H)"];
    return h(
      "div",
      {
        class: classes("row", { current: index === editor.landmark, absent: !point }),
        onclick: () => editor.aim(index),
      },
      swatch(look, { diamond: point?.suggested }),
      h("span", { class: "name", title: name }, name),
      point &&
        iconButton(
          "close",
          "Remove this landmark (Delete)",
          only(() => editor.removePoint(index)),
          { class: "quiet on-hover" },
        ),
      point &&
        iconButton(
          eye,
          title,
          only(() => editor.toggleHidden(index)),
        ),
    );
  }

  const problemCard = ({ object, landmarks: suspects, message }) =>
    h(
      "div",
      { class: "problem", onclick: () => editor.select(object, suspects[0] ?? null) },
      icon("warning"),
      h("span", {}, message),
    );

  let scrolledTo = null;
  let drawn = null;
  function draw() {
    element.inert = !editor.open;
    if (!editor.open?.fitsProject) return;
    // Rebuilding what has not changed would lose a click that is half made, and close an open menu.
    const shown = JSON.stringify([
      editor.objects,
      editor.selected,
      editor.landmark,
      editor.category,
      editor.open.problems,
    ]);
    if (shown === drawn) return;
    drawn = shown;
    const begun = editor.selected < editor.objects.length;
    fill(objects, editor.objects.map(objectRow), !begun && newObjectRow());
    fill(problems, editor.open.problems.map(problemCard));
    fill(landmarks, editor.category.landmarks.map(landmarkRow));
    if (scrolledTo !== editor.landmark)
      landmarks.children[editor.landmark]?.scrollIntoView({ block: "nearest" });
    scrolledTo = editor.landmark;
    const missing =
      editor.canFit && editor.outline.points.includes(null) && !outlines.isSuggested(editor.outline);
    fill(
      tools,
      missing && h("button", { onclick: () => editor.fit({ asked: true }) }, "Place the rest"),
      outlines.isSuggested(editor.outline) &&
        h("button", { onclick: () => editor.acceptObject() }, "Accept object"),
      begun &&
        editor.category.mirror &&
        h("button", { onclick: () => editor.swapSides() }, icon("swap"), "Swap sides"),
    );
    fill(accept, editor.objects.length ? "Accept photo" : "No object in this photo", h("kbd", {}, "Enter"));
    accept.classList.toggle("primary", editor.objects.length > 0);
  }

  editor.addEventListener("change", draw);
  return element;
}
