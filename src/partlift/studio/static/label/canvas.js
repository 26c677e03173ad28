// The photo being labelled: drawing its objects, and turning presses into edits.

import { classes, fill, svg } from "../dom.js";
import { categoryOf } from "../project.js";
import { Viewport } from "../viewport.js";
import { caption, edges, mark, SIDES } from "../wireframe.js";
import * as outlines from "./outline.js";

const REACH_PX = 10;

export function labelCanvas(editor) {
  let preview = null; // The selected object as it is while being dragged.
  let hovered = null;
  const viewport = new Viewport({ draw, press });

  /** The landmark or box corner under the pointer. The selected object's come first. */
  function handleAt(event) {
    const at = viewport.toPhoto(event);
    const handles = editor.objects.flatMap((outline, object) => [
      ...outline.points.map((point, landmark) => point && { point, object, landmark }),
      ...(object === editor.selected && outline.box_by !== "points"
        ? outlines.cornersOf(outline.box).map((point, corner) => ({ point, object, corner }))
        : []),
    ]);
    const distance = ({ point }) => Math.hypot(point.x - at.x, point.y - at.y) * viewport.scale;
    const rank = (each) =>
      distance(each) + REACH_PX * ((each.object !== editor.selected) + ("corner" in each));
    return handles.filter((each) => each && distance(each) <= REACH_PX).sort((a, b) => rank(a) - rank(b))[0];
  }

  function showPreview(outline) {
    preview = outline;
    draw();
  }

  function dragBox(anchor) {
    const boxTo = (to) => outlines.boxAround([anchor, to], editor.size);
    return {
      drag: (to) => showPreview(outlines.withBox(editor.outline, boxTo(to))),
      release(to) {
        showPreview(null);
        if (Math.min(...boxTo(to).slice(2)) >= 2) editor.setBox(boxTo(to));
      },
    };
  }

  function dragPoint({ object, landmark, point: { hidden } }) {
    return {
      drag(to) {
        if (!preview) editor.select(object, landmark);
        showPreview(outlines.withPoint(editor.outline, landmark, { ...to, hidden }, editor.size));
      },
      release(to) {
        preview = null;
        editor.place(to, hidden);
      },
    };
  }

  function press(event) {
    if (!editor.open || event.button === 1) return {};
    const handle = handleAt(event);
    const asHidden = event.shiftKey || event.button === 2;
    if (editor.tool === "box") return dragBox(viewport.toPhoto(event));
    const click = (at) => {
      if (editor.tool === "point") return editor.place(at, asHidden);
      if (handle?.landmark !== undefined) {
        editor.select(handle.object, handle.landmark);
        return asHidden && editor.toggleHidden();
      }
      const inside = editor.objects.findLastIndex(
        ({ box: [x, y, width, height] }) => at.x >= x && at.y >= y && at.x <= x + width && at.y <= y + height,
      );
      if (inside >= 0) editor.select(inside);
    };
    if (!handle) return { click };
    const opposite = outlines.cornersOf(editor.outline.box)[(handle.corner + 2) % 4];
    return { click, ...(opposite ? dragBox(opposite) : dragPoint(handle)) };
  }

  function drawBox(outline, selected) {
    const corners = outlines.cornersOf(outline.box).map(viewport.toScreen);
    const points = corners.map(({ x, y }) => `${x},${y}`).join(" ");
    const grips = selected && outline.box_by !== "points" ? corners : [];
    return [
      svg("polygon", { class: `box by-${outline.box_by}`, points }),
      grips.map(({ x, y }) => svg("rect", { class: "grip", x: x - 3, y: y - 3, width: 6, height: 6 })),
      outline.crowd && caption(corners[3], "ignored region"),
    ];
  }

  function drawObject(outline, object) {
    const category = categoryOf(outline.category_id);
    const selected = object === editor.selected;
    const screen = outline.points.map((point) => point && viewport.toScreen(point));
    const either = (a, b, flag) => outline.points[a][flag] || outline.points[b][flag];
    const ring = (index, name) =>
      screen[index] &&
      svg("circle", { class: `ring ${name}`, cx: screen[index].x, cy: screen[index].y, r: 10 });
    const named =
      hovered?.object === object && !preview ? hovered.landmark : selected ? editor.landmark : null;
    const suspects = editor.open.problems
      .filter((each) => each.object === object)
      .flatMap((each) => each.landmarks);
    const marks = outline.points.map((point, index) => {
      const className = point && classes(SIDES[category.sides[index]], { hollow: point.hidden });
      return (
        point && mark(screen[index], className, { diamond: point.suggested, radius: selected ? 4.5 : 3.5 })
      );
    });
    return svg(
      "g",
      { class: classes("object", { selected }) },
      drawBox(outline, selected),
      edges(category.edges, screen, (a, b) =>
        classes("", { suggested: either(a, b, "suggested"), behind: either(a, b, "hidden") }),
      ),
      suspects.map((index) => ring(index, "suspect")),
      selected && ring(editor.landmark, "chosen"),
      marks,
      screen[named] && caption(screen[named], category.landmarks[named]),
    );
  }

  function draw() {
    const objects = preview ? editor.objects.toSpliced(editor.selected, 1, preview) : editor.objects;
    const drawn = editor.open?.fitsProject ? objects.map(drawObject) : [];
    fill(viewport.drawing, drawn.toSpliced(editor.selected, 1), drawn[editor.selected]);
    viewport.element.dataset.cursor = editor.tool ? "aim" : hovered ? "move" : "";
  }

  viewport.element.addEventListener("pointermove", (event) => {
    const handle = editor.open && handleAt(event);
    if (handle?.point === hovered?.point) return;
    hovered = handle;
    draw();
  });
  editor.addEventListener("change", () => {
    viewport.element.classList.toggle("loading", !editor.open);
    if (!editor.open) hovered = null;
    if (editor.open && editor.image !== viewport.image) viewport.show(editor.image);
    else draw();
  });
  return viewport;
}
