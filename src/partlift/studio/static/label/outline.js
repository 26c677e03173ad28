// Edits to one object. Each returns a new outline, so that undo can keep the old one.

export const ENOUGH_POINTS = 4;

export const blank = (category) => ({
  category_id: category.id,
  points: category.landmarks.map(() => null),
  box: [0, 0, 0, 0],
  box_by: "points",
});

export const placedCount = (outline) => outline.points.filter((point) => point && !point.suggested).length;

export const isSuggested = (outline) =>
  outline.box_by === "model" || outline.points.some((point) => point?.suggested);

export const isEmpty = (outline) => outline.box_by === "points" && !outline.points.some(Boolean);

/** The box round `points`, as far as it is in the photo. */
export function boxAround(points, { width, height }) {
  const span = (values, limit) => {
    const [low, high] = [Math.min(...values), Math.max(...values)].map((v) =>
      Math.min(Math.max(v, 0), limit),
    );
    return [low, Math.round(100 * (high - low)) / 100];
  };
  const [x, w] = span(
    points.map((point) => point.x),
    width,
  );
  const [y, h] = span(
    points.map((point) => point.y),
    height,
  );
  return [x, y, w, h];
}

export const cornersOf = ([x, y, width, height]) => [
  { x, y },
  { x: x + width, y },
  { x: x + width, y: y + height },
  { x, y: y + height },
];

/** A box of the user's own stays as it is, and the model's grows to hold what the user has placed. */
export function withPoints(outline, points, size) {
  const held = {
    points: points.filter(Boolean),
    model: [
      ...cornersOf(outline.box),
      ...points.filter((point) => point && !point.suggested && !point.hidden),
    ],
    user: [],
  }[outline.box_by];
  return { ...outline, points, box: held.length ? boxAround(held, size) : outline.box };
}

export const withPoint = (outline, index, point, size) =>
  withPoints(outline, outline.points.with(index, point), size);

export const withBox = (outline, box) => ({ ...outline, box, box_by: "user" });

export const accepted = (outline) => ({
  ...outline,
  points: outline.points.map((point) => point && { ...point, suggested: false }),
  box_by: outline.box_by === "model" ? "user" : outline.box_by,
  readings: [],
});

/** Left and right exchanged, for an object that was labelled from the viewer's side. */
export const swapped = (outline, mirror) => ({
  ...outline,
  points: mirror.map((partner) => outline.points[partner]),
  readings: [],
});
