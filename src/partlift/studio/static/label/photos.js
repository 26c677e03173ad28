// The list of photos. Only the rows in view exist, so its length costs nothing.

import { url } from "../api.js";
import { classes, fill, h, icon, iconButton } from "../dom.js";
import { project } from "../project.js";

const ROW_PX = 56;
const STATES = { new: "Not looked at", started: "In progress", done: "Accepted" };
const FILTERS = {
  "All photos": () => true,
  "To label": (photo) => photo.state !== "done",
  Accepted: (photo) => photo.state === "done",
  Suspect: (photo) => photo.suspect,
};

export function photoList(editor, addFiles) {
  const options = Object.keys(FILTERS).map((name) => h("option", { value: name }, name));
  const filter = h(
    "select",
    {
      "aria-label": "Which photos to list",
      onchange: () => {
        filter.blur();
        update();
      },
    },
    options,
  );
  const rows = h("div", { class: "photo-rows" });
  const scroller = h("div", { class: "scroller", onscroll: draw }, rows);
  const bar = h("progress");
  const tally = h("span", { class: "note" });
  const element = h(
    "aside",
    { class: "photos" },
    h("header", {}, filter, iconButton("plus", "Add photos or a video", addFiles)),
    scroller,
    h("footer", {}, tally, bar),
  );
  let listed = [];
  let shown = new Map();
  let followed = null;

  function row({ name }) {
    const picture = h("img", { src: url("thumbnail", { name }), alt: "", fetchpriority: "low" });
    const text = h(
      "div",
      {},
      h("span", { class: "name" }, name.split("/").at(-1)),
      h("span", { class: "status" }),
    );
    return h("div", { title: name, onclick: () => editor.show(name) }, picture, text);
  }

  function draw() {
    const first = Math.floor(scroller.scrollTop / ROW_PX);
    const inView = listed.slice(first, first + Math.ceil(scroller.clientHeight / ROW_PX) + 1);
    const kept = new Map(
      inView.map((photo) => [photo.name, shown.get(photo.name) ?? rows.appendChild(row(photo))]),
    );
    for (const [name, old] of shown) {
      if (kept.has(name)) continue;
      old.querySelector("img").removeAttribute("src"); // Ends a request that is still waiting.
      old.remove();
    }
    shown = kept;
    inView.forEach((photo, index) => {
      const each = shown.get(photo.name);
      each.className = classes(`photo ${photo.state}`, {
        current: photo.name === editor.name,
        suspect: photo.suspect,
      });
      each.style.top = `${(first + index) * ROW_PX}px`;
      const sign = photo.suspect ? icon("warning") : photo.state === "done" && icon("check");
      fill(each.querySelector(".status"), sign, photo.suspect ? "Suspect" : STATES[photo.state]);
    });
  }

  function update() {
    listed = project.photos.filter(FILTERS[filter.value]);
    rows.style.height = `${listed.length * ROW_PX}px`;
    const done = project.photos.filter(FILTERS.Accepted).length;
    Object.assign(bar, { max: project.photos.length || 1, value: done });
    tally.textContent = `${done.toLocaleString("en")} of ${project.photos.length.toLocaleString("en")} accepted`;
    draw();
  }

  function follow() {
    if (followed === editor.name) return;
    followed = editor.name;
    const top = listed.findIndex((photo) => photo.name === editor.name) * ROW_PX;
    if (top >= 0)
      scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, top + ROW_PX - scroller.clientHeight), top);
    draw();
  }

  /** The name of the listed photo before (-1) or after (1) the open one. */
  function neighbour(by) {
    const at = project.photos.findIndex((photo) => photo.name === editor.name);
    const further =
      by > 0 ? project.photos.slice(at + 1) : project.photos.slice(0, Math.max(at, 0)).reverse();
    return further.find(FILTERS[filter.value])?.name;
  }

  /** What to label next: the photo that the model is least sure of, or else the next not yet accepted. */
  function offer(passed) {
    if (filter.value === "Suspect" || filter.value === "Accepted") return neighbour(1);
    const at = project.photos.findIndex((photo) => photo.name === editor.name);
    const inTurn = [...project.photos.slice(at + 1), ...project.photos.slice(0, at + 1)];
    const waiting = new Set(inTurn.filter(FILTERS["To label"]).map((photo) => photo.name));
    return [...project.least_sure, ...waiting].find((name) => waiting.has(name) && !passed(name));
  }

  new ResizeObserver(draw).observe(scroller);
  project.addEventListener("change", update);
  editor.addEventListener("change", follow);
  update();
  return { element, neighbour, offer };
}
