// The Try tab: what the model finds in a photo, beside the object in 3D.

import { post, url } from "../api.js";
import { chance, classes, emptyState, fill, h, icon, segments, svg, toast } from "../dom.js";
import { choose } from "../files.js";
import { cornersOf } from "../label/outline.js";
import { project } from "../project.js";
import { loadImage, Viewport } from "../viewport.js";
import { caption, edges, legend, mark, swatch } from "../wireframe.js";

const fact = (label, value) => h("div", {}, h("span", { class: "note" }, label), h("b", {}, value));

async function loadOrbit() {
  try {
    return (await import("./orbit.js")).orbitView();
  } catch {
    const text = "This browser has WebGL turned off. The glTF file can still be downloaded.";
    return { element: emptyState("cube", "No 3D view", text), show() {} };
  }
}

export function tryPage() {
  let trial = null; // The server's answer, with the reading that the user has chosen for each object.
  let selected = 0;
  let orbit = null;
  const viewport = new Viewport({ draw: drawPhoto });
  const title = h("span", { class: "title" });
  const objectBar = h("div", { class: "toolbar" });
  const solid = h("div", { class: "solid" });
  const details = h("div", { class: "details" });
  const pick = () => choose(drop);
  const marks = legend(
    [swatch("visible"), "visible"],
    [swatch("self_occluded"), "behind the object"],
    [swatch("occluded", { diamond: true }), "covered or cut off"],
    [swatch("spread", { radius: 7 }), "two standard deviations"],
  );
  const toolbar = h(
    "div",
    { class: "toolbar" },
    title,
    h("button", { onclick: sample }, "From the project"),
    h("button", { onclick: pick }, "Choose a photo"),
  );
  const result = h(
    "div",
    { class: "trial" },
    h("div", { class: "stage" }, toolbar, viewport.element, h("footer", {}, marks)),
    h("div", { class: "stage" }, objectBar, solid, details),
  );
  const invitation = emptyState(
    "photo",
    "Drop a photo here",
    "See the wireframe that the model finds in it, and the object in 3D. The photo is not added to the project.",
    h(
      "div",
      { class: "actions" },
      h("button", { class: "primary", onclick: pick }, "Choose a photo"),
      h("button", { onclick: sample }, "From the project"),
    ),
  );
  const noModel = emptyState(
    "cube",
    "No model yet",
    "Label about 20 photos and train a model, then try it here.",
    h("a", { class: "button primary", href: "#train" }, "Go to Train"),
  );
  const loading = emptyState("cube", "Loading the model…");
  const element = h("section", { id: "try-page" });

  async function detect(content, query) {
    const note = toast("Looking…", { seconds: 600 });
    try {
      const answer = await post("trials", content, query);
      const image = await loadImage(url(`trials/${answer.id}/photo`));
      [trial, selected] = [{ ...answer, chosen: answer.objects.map(() => 0) }, 0];
      update();
      viewport.show(image);
      await drawObject();
    } finally {
      note.remove();
    }
  }

  function drop([file]) {
    return detect(file, { name: file.name });
  }

  let turn = 0;
  /** The project's photos in turn: those that the model has not learned from, while there are any. */
  function sample() {
    const unseen = project.photos.filter((photo) => photo.state === "new");
    const pool = unseen.length ? unseen : project.photos;
    if (pool.length) return detect(undefined, { name: pool[turn++ % pool.length].name, own: true });
  }

  function drawPhoto() {
    const drawn = (trial?.objects ?? []).map(({ category, wires, readings }, index) => {
      const { keypoints = [], visibility = [], sigma, bbox } = readings[trial.chosen[index]].result;
      const points = visibility.map((_, at) =>
        viewport.toScreen({ x: keypoints[3 * at], y: keypoints[3 * at + 1] }),
      );
      const corners = cornersOf(bbox).map(viewport.toScreen);
      const spread = ({ x, y }, at) =>
        svg("circle", { class: `sigma ${visibility[at]}`, cx: x, cy: y, r: 2 * sigma[at] * viewport.scale });
      return svg(
        "g",
        { class: classes("object", { selected: index === selected }) },
        svg("polygon", {
          class: classes("box", { "by-points": points.length }),
          points: corners.map(({ x, y }) => `${x},${y}`).join(" "),
        }),
        index === selected && points.map(spread),
        edges(wires, points, (a, b) =>
          visibility[a] === "visible" && visibility[b] === "visible" ? "" : "behind",
        ),
        points.map((point, at) =>
          mark(point, visibility[at], { diamond: visibility[at] === "occluded", radius: 4 }),
        ),
        caption({ x: corners[0].x - 12, y: corners[0].y + 4 }, `${category} ${index + 1}`),
      );
    });
    fill(viewport.drawing, drawn);
  }

  async function drawObject() {
    const { id, objects, chosen, name } = trial;
    fill(title, h("span", { class: "name" }, name));
    const names = objects.map(({ category }, index) => `${category} ${index + 1}`);
    fill(
      objectBar,
      objects.length > 0 &&
        segments("Object", names, selected, (index) => {
          selected = index;
          drawObject();
        }),
    );
    drawPhoto();
    details.hidden = !objects.length;
    if (!objects.length)
      return fill(
        solid,
        emptyState(
          "cube",
          "Nothing found",
          "If there is an object in this photo, label more photos like it and train again.",
        ),
      );

    const { readings } = objects[selected];
    const { score, viewpoint } = readings[chosen[selected]].result;
    const mesh = url(`trials/${id}/mesh.glb`, { index: selected, reading: chosen[selected] });
    const choices = readings.map(
      ({ probability }, index) =>
        `${index ? `Alternative ${index}` : "Best reading"} · ${chance(probability)}`,
    );
    const download = (href, text) => h("a", { class: "button", href, download: "" }, icon("download"), text);
    const angles = Object.entries(viewpoint ?? {}).map(([angle, value]) =>
      fact(angle, `${Math.round(value)}°`),
    );
    fill(
      details,
      h("div", { class: "facts" }, fact("score", chance(score)), angles),
      h(
        "div",
        { class: "actions" },
        download(
          url(
            `trials/${id}/result.json`,
            chosen.map((each) => ["reading", each]),
          ),
          "JSON",
        ),
        viewpoint && download(mesh, "glTF"),
      ),
      readings.length > 1 &&
        segments("Reading", choices, chosen[selected], (index) => {
          chosen[selected] = index;
          drawObject();
        }),
    );
    if (!viewpoint)
      return fill(
        solid,
        emptyState(
          "cube",
          "No 3D shape",
          "This kind of object has boxes only. Give it landmarks to see it in 3D.",
        ),
      );
    const view = await (orbit ??= loadOrbit());
    if (!solid.contains(view.element))
      fill(solid, view.element, h("span", { class: "note" }, "Drag to orbit, scroll to zoom"));
    await view.show(mesh, viewpoint);
  }

  function update() {
    const wanted = trial ? result : project.model ? invitation : project.model_loading ? loading : noModel;
    if (element.firstChild !== wanted) fill(element, wanted);
  }

  project.addEventListener("change", update);
  update();
  return { element, drop };
}
