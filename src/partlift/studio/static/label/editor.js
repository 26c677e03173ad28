// The state of labelling, and everything that the user can do to it. Fires "change".

import { post, url } from "../api.js";
import { toast } from "../dom.js";
import { categoryOf, project } from "../project.js";
import { loadImage } from "../viewport.js";
import * as outlines from "./outline.js";
import * as sheets from "./sheets.js";

export class Editor extends EventTarget {
  name = null; // The photo asked for. `open` and `image` follow once they have loaded.
  open = null;
  image = null;
  failure = null;
  selected = 0; // An index into the objects; one past the last is an object not begun yet.
  landmark = null;
  tool = null; // What the next press on the photo makes: "point", "box" or nothing.
  newCategoryId = null;
  assist = true;
  looking = false;

  get objects() {
    return this.open?.sheet.objects ?? [];
  }

  get outline() {
    return (
      this.objects[this.selected] ?? outlines.blank(categoryOf(this.newCategoryId) ?? project.categories[0])
    );
  }

  get category() {
    return categoryOf(this.outline.category_id);
  }

  get size() {
    return { width: this.image.naturalWidth, height: this.image.naturalHeight };
  }

  get canFit() {
    return this.category.has_shape && outlines.placedCount(this.outline) >= outlines.ENOUGH_POINTS;
  }

  set(changes) {
    Object.assign(this, changes);
    this.dispatchEvent(new Event("change"));
  }

  async show(name) {
    this.set({ name, open: null, failure: null, looking: false });
    try {
      const [open, image] = await Promise.all([sheets.load(name), loadImage(url("photo", { name }))]);
      if (name !== this.name) return;
      Object.assign(this, { open, image });
    } catch (error) {
      if (name === this.name) this.set({ failure: error.message });
      return;
    }
    this.select(0);
    await this.#prelabel();
  }

  /** Pick up what has changed on the server: another tab's edit, suspect labels, a new model. */
  async sync() {
    const { open } = this;
    if (!open) return;
    const { sheet } = open;
    await sheets.load(open.name);
    if (open !== this.open) return;
    if (open.sheet !== sheet && !open.prelabelledBy) this.select(0);
    else this.set({});
    await this.#prelabel();
  }

  select(index, landmark = null) {
    this.selected = Math.min(index, this.objects.length);
    if (landmark !== null) this.set({ landmark, tool: null });
    else if (this.selected === this.objects.length && !this.category.landmarks.length)
      this.set({ landmark, tool: "box" });
    else this.#aimAtNext(-1);
  }

  beginObject() {
    this.select(this.objects.length);
  }

  /** Have the next click place this landmark. */
  aim(landmark) {
    this.set({ landmark, tool: "point" });
  }

  step(by) {
    const count = this.category.landmarks.length;
    const next = (this.landmark ?? (by > 0 ? -1 : count)) + by;
    if (next >= 0 && next < count) this.aim(next);
    else this.set({ landmark: null, tool: null });
  }

  /** Put the chosen landmark at `position`, by a click or a drag. */
  place(position, hidden) {
    const { landmark, outline } = this;
    const isNew = !outline.points[landmark];
    this.#edit(outlines.withPoint(outline, landmark, { ...position, hidden, suggested: false }, this.size));
    this.#aimAtNext(landmark);
    if (this.tool === null) this.set({ landmark });
    const wanted =
      outline.points.some((point) => point?.suggested) || (isNew && this.canFit && !this.open.sheet.done);
    if (this.assist && wanted) this.fit();
  }

  /** Place, through the 3D shape, the landmarks that the user has not. */
  async fit({ asked = false } = {}) {
    const { open, selected, outline, size } = this;
    if (!this.category.has_shape) return;
    const { points } = await post("fit", { outline, ...size });
    if (!points || open.sheet.objects[selected] !== outline) return;
    const objects = open.sheet.objects.with(selected, outlines.withPoints(outline, points, size));
    open[asked ? "edit" : "amend"]({ done: false, objects });
    const filledIn = open === this.open && selected === this.selected && !outline.points[this.landmark];
    this.set(filledIn ? { landmark: null, tool: null } : {});
  }

  async setBox(box) {
    const { open, selected } = this;
    const outline = outlines.withBox(this.outline, box);
    this.#edit(outline);
    this.#aimAtNext(-1);
    if (!this.assist || !this.category.has_model || outline.crowd || outline.points.some(Boolean)) return;
    const { points, readings } = await post("align", outline, { name: open.name });
    if (open.sheet.objects[selected] !== outline) return;
    open.amend({ done: false, objects: open.sheet.objects.with(selected, { ...outline, points, readings }) });
    if (open === this.open) this.select(this.selected);
  }

  toggleHidden(landmark = this.#lastTouched) {
    const point = this.outline.points[landmark];
    if (!point) return;
    const toggled = { ...point, hidden: !point.hidden, suggested: false };
    this.#edit(outlines.withPoint(this.outline, landmark, toggled, this.size));
  }

  removePoint(landmark = this.#lastTouched) {
    if (!this.outline.points[landmark]) return;
    const outline = outlines.withPoint(this.outline, landmark, null, this.size);
    if (outlines.isEmpty(outline)) return this.removeObject();
    this.#edit(outline);
    this.set({ landmark, tool: this.tool && "point" });
  }

  removeObject(index = this.selected) {
    if (!this.objects[index]) return;
    this.open.edit({ done: false, objects: this.objects.toSpliced(index, 1) });
    this.select(0);
  }

  swapSides() {
    if (this.category.mirror && this.objects[this.selected]) {
      this.#edit(outlines.swapped(this.outline, this.category.mirror));
    }
  }

  acceptObject() {
    if (outlines.isSuggested(this.outline)) this.#edit(outlines.accepted(this.outline));
  }

  /** Accept all that is shown. Returns false while the model is still looking, as nothing is shown yet. */
  acceptPhoto() {
    if (this.looking && !this.objects.length) return false;
    if (!this.open.sheet.done || this.objects.some(outlines.isSuggested)) {
      this.open.edit({ done: true, objects: this.objects.map(outlines.accepted) });
    }
    this.set({ landmark: null, tool: null });
    return true;
  }

  /** `move` is `sheets.undo` or `sheets.redo`. */
  travel(move) {
    const changed = move();
    if (changed === this.open) this.select(this.selected < this.objects.length ? this.selected : 0);
    else if (changed) this.show(changed.name);
  }

  /** The chosen landmark if it is placed; else the one placed before it, which a click has just left. */
  get #lastTouched() {
    const { points } = this.outline;
    if (this.landmark === null || points[this.landmark]) return this.landmark;
    return points.findLastIndex((point, index) => point && index < this.landmark);
  }

  #edit(outline) {
    const objects = this.objects.toSpliced(this.selected, 1, outline);
    // A photo with a new object is to be accepted again; a correction leaves it done.
    this.open.edit({ objects, done: this.open.sheet.done && objects.length === this.objects.length });
    this.set({});
  }

  #aimAtNext(after) {
    const { points, crowd } = this.outline;
    const finished =
      crowd || outlines.isSuggested(this.outline) || (this.open.sheet.done && this.objects[this.selected]);
    const next = finished ? -1 : points.findIndex((point, index) => !point && index > after);
    this.set(next < 0 ? { landmark: null, tool: null } : { landmark: next, tool: "point" });
  }

  async #prelabel() {
    const { open } = this;
    const model = project.model?.revision;
    const untouched = open.prelabelledBy ? open.prelabelledBy !== "user" : !open.sheet.objects.length;
    if (!this.assist || !model || !untouched || open.sheet.done || open.prelabelledBy === model) return;
    open.prelabelledBy = model;
    this.set({ looking: true });
    try {
      const { objects } = await post("prelabels", undefined, { name: open.name });
      if (open.prelabelledBy !== model) return;
      open.offer(objects);
      if (open === this.open) this.select(0);
    } catch (error) {
      toast(error.message, { kind: "error" });
    } finally {
      if (open === this.open) this.set({ looking: false });
    }
  }
}
