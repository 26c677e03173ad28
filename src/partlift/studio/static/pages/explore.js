// The Explore tab: interactive synthesis, as in Hejrati (2015), section 3.7.5 and figure 3.6.

import { get, newestOnly, post, url } from "../api.js";
import { classes, emptyState, fill, h, segments, svg } from "../dom.js";
import { project } from "../project.js";
import { loadImage } from "../viewport.js";
import { edges, mark, SIDES } from "../wireframe.js";

const CAMERA = [
  { key: "azimuth", label: "Azimuth", min: 0, max: 360, step: 1, start: 40, unit: "°" },
  { key: "elevation", label: "Elevation", min: -90, max: 90, step: 1, start: 12, unit: "°" },
  { key: "tilt", label: "Tilt", min: -45, max: 45, step: 1, start: 0, unit: "°" },
  { key: "focal_mm", label: "Focal length", min: 20, max: 200, step: 1, start: 50, unit: " mm" },
];
const TEMPLATES = ["Mean", "Typical", "None"]; // The first two are the halves of the atlas.
const DEGREES_PER_PIXEL = 0.4;

function slider({ label, min, max, step, start, unit = "" }, changed) {
  const input = h("input", {
    type: "range",
    min,
    max,
    step,
    value: start,
    "aria-label": label,
    oninput: () => {
      show();
      changed();
    },
  });
  const output = h("output");
  function show() {
    output.textContent = input.valueAsNumber.toFixed(step < 1 ? 1 : 0) + unit;
    // The track is coloured from zero to the value, as the bars of the thesis's figure are.
    const ends = [Math.max(min, 0), input.valueAsNumber].map((value) => (100 * (value - min)) / (max - min));
    input.style.setProperty("--from", `${Math.min(...ends)}%`);
    input.style.setProperty("--to", `${Math.max(...ends)}%`);
  }
  show();
  const set = (value = start) => {
    input.value = value;
    show();
  };
  return { element: h("label", { class: "slider" }, h("span", {}, label), input, output), input, set };
}

export function explorePage() {
  let category, about, atlas, view, kindsShown;
  let modes = [];
  let templates = 0;
  const canvas = h("canvas");
  const drawing = svg("svg", { class: "drawing" });
  const scene = h("div", { class: "viewport synthesis" }, canvas, drawing);
  const status = h("span", { class: "note" });
  const controls = h("aside", { class: "controls" });
  const layout = h(
    "div",
    { class: "explorer" },
    h(
      "div",
      { class: "stage" },
      scene,
      h("footer", {}, status, h("span", { class: "note" }, "Drag to turn")),
    ),
    controls,
  );
  const noShape = emptyState(
    "cube",
    "No shape yet",
    "The 3D shape is learned from your labels. Accept about ten objects, seen from different sides.",
    h("a", { class: "button primary", href: "#label" }, "Go to Label"),
  );
  const element = h("section", { id: "explore-page", hidden: true });

  const synthesize = newestOnly(async () => {
    const wanted = category;
    const settings = Object.fromEntries(CAMERA.map(({ key }) => [key, camera[key].input.valueAsNumber]));
    const coefficients = modes.map(({ input }) => input.valueAsNumber);
    const answer = await post(`shapes/${wanted.id}/view`, { ...settings, coefficients });
    if (wanted.id === category.id) view = answer;
    draw();
  });
  const camera = Object.fromEntries(CAMERA.map((each) => [each.key, slider(each, synthesize)]));

  function draw() {
    const { clientWidth: width, clientHeight: height } = scene;
    if (!view || !about || !height) return;
    const unit = Math.min(width / 1.6, height / 1.15);
    const points = view.map(({ x, y }) => ({ x: width / 2 + unit * x, y: height / 2 + unit * y }));
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const context = canvas.getContext("2d");
    const farFirst = [...view.keys()].sort((a, b) => view[a].side - view[b].side);
    for (const index of atlas && TEMPLATES[templates] !== "None" ? farFirst : []) {
      const { template, side } = view[index];
      if (template === null) continue;
      const cell = atlas.naturalWidth / view.length;
      const top = (templates * atlas.naturalHeight) / 2 + template * cell;
      context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
      context.translate(points[index].x, points[index].y);
      context.rotate((-camera.tilt.input.valueAsNumber * Math.PI) / 180);
      context.drawImage(
        atlas,
        index * cell,
        top,
        cell,
        cell,
        (-unit * side) / 2,
        (-unit * side) / 2,
        unit * side,
        unit * side,
      );
    }
    const look = (index) => classes(SIDES[category.sides[index]], { hollow: !view[index].visible });
    fill(
      drawing,
      edges(about.wires, points, (a, b) => (view[a].visible && view[b].visible ? "" : "behind")),
      points.map((point, index) => mark(point, look(index), { radius: 3.5 })),
    );
  }

  function drawControls(shaped) {
    const reset = () => {
      for (const each of [...modes, ...Object.values(camera)]) each.set();
      synthesize();
    };
    const kinds = shaped.map(({ id, name }) =>
      h("option", { value: id, selected: id === category.id }, name),
    );
    const pickKind = (event) => {
      category = shaped[event.target.selectedIndex];
      about = view = null;
      update();
    };
    const pickTemplates = (index) => {
      templates = index;
      drawControls(shaped);
      draw();
    };
    fill(
      controls,
      kinds.length > 1 && h("select", { "aria-label": "Kind of object", onchange: pickKind }, kinds),
      h("h3", {}, "Part templates"),
      segments("Part templates", TEMPLATES, templates, pickTemplates),
      h("h3", {}, "Camera", h("button", { class: "quiet", onclick: reset }, "Reset all")),
      Object.values(camera).map((each) => each.element),
      h("h3", {}, "Shape, in standard deviations"),
      modes.length
        ? modes.map((each) => each.element)
        : h("p", { class: "note" }, "This shape is rigid: the labels show no variation yet."),
    );
  }

  const update = newestOnly(async () => {
    if (element.hidden) return;
    const shaped = project.categories.filter((each) => each.has_shape);
    const wanted = shaped.length ? layout : noShape;
    if (element.firstChild !== wanted) fill(element, wanted);
    if (!shaped.length) return;
    category = shaped.find(({ id }) => id === category?.id) ?? shaped[0];
    const before = about;
    about = await get(`shapes/${category.id}`);
    if (about.modes !== before?.modes || shaped.length !== kindsShown) {
      kindsShown = shaped.length;
      const mode = (_, index) =>
        slider({ label: `Mode ${index + 1}`, min: -3, max: 3, step: 0.1, start: 0 }, synthesize);
      modes = Array.from({ length: about.modes }, mode);
      modes.forEach((each, index) =>
        each.element.style.setProperty("--bar", `hsl(${(30 + 67 * index) % 360} 75% 66%)`),
      );
      drawControls(shaped);
    }
    if (about.atlas !== before?.atlas)
      atlas = about.atlas && (await loadImage(url(`shapes/${category.id}/atlas`, { version: about.atlas })));
    status.textContent = about.atlas
      ? "Each patch is how your photos show that landmark from about this side."
      : "Part templates are cut from the objects that you have accepted.";
    await synthesize();
  });

  scene.addEventListener("pointerdown", (event) => scene.setPointerCapture(event.pointerId));
  let last;
  scene.addEventListener("pointermove", ({ buttons, clientX, clientY }) => {
    const { azimuth, elevation } = camera;
    if (!buttons) return (last = null);
    last ??= {
      clientX,
      clientY,
      azimuth: azimuth.input.valueAsNumber,
      elevation: elevation.input.valueAsNumber,
    };
    azimuth.set((last.azimuth - DEGREES_PER_PIXEL * (clientX - last.clientX) + 3600) % 360);
    elevation.set(last.elevation + DEGREES_PER_PIXEL * (clientY - last.clientY));
    synthesize();
  });
  new ResizeObserver(draw).observe(scene);
  project.addEventListener("change", update);
  return { element, show: update };
}
