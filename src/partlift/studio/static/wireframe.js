// Marks that every page draws the same way. Positions are in screen pixels.

import { h, svg } from "./dom.js";

export const SIDES = { "-1": "right", 0: "middle", 1: "left" };

/** A line for each edge whose ends are both placed. `classOf(a, b)` styles it. */
export function edges(pairs, points, classOf) {
  const placed = pairs.filter(([a, b]) => points[a] && points[b]);
  const line = ([a, b]) =>
    svg("line", {
      x1: points[a].x,
      y1: points[a].y,
      x2: points[b].x,
      y2: points[b].y,
      class: `edge ${classOf(a, b)}`,
    });
  // A dark casing under each line keeps it legible on a light photo.
  return [svg("g", { class: "casing" }, placed.map(line)), svg("g", {}, placed.map(line))];
}

/** A disc, or a diamond for what the model has only suggested. */
export function mark({ x, y }, className, { diamond = false, radius = 4.5 } = {}) {
  const r = radius * 1.3;
  return diamond
    ? svg("path", { class: `mark ${className}`, d: `M${x - r} ${y}l${r} ${-r}l${r} ${r}l${-r} ${r}z` })
    : svg("circle", { class: `mark ${className}`, cx: x, cy: y, r: radius });
}

export const caption = ({ x, y }, text, className = "") =>
  svg("text", { class: `caption ${className}`, x: x + 12, y: y - 11 }, text);

/** A mark on its own, for lists and legends. */
export const swatch = (className, options) =>
  svg("svg", { class: "swatch", viewBox: "0 0 16 16" }, mark({ x: 8, y: 8 }, className, options));

export const legend = (...items) =>
  h(
    "div",
    { class: "legend" },
    items.map(([picture, text]) => h("span", {}, picture, text)),
  );
