// A photo that zooms and pans, under a drawing whose marks keep their size.

import { h, svg } from "./dom.js";

const MARGIN_PX = 28;
const MAX_SCALE = 40;
const DRAG_FROM_PX = 3;

export class Viewport {
  image = h("img", { alt: "", draggable: "false" });
  drawing = svg("svg", { class: "drawing" });
  element = h("div", { class: "viewport" }, this.image, this.drawing);
  scale = 1;
  offset = { x: 0, y: 0 };
  #framed = null; // The box that a resize keeps in view, until the user zooms or pans.

  /**
   * `draw()` redraws the marks. `press(event)` may return {drag, release, click}, each given a point of the
   * photo; a press without `drag` pans.
   */
  constructor({ draw, press = () => ({}) }) {
    this.draw = draw;
    new ResizeObserver(() => this.#framed && this.frame(this.#framed)).observe(this.element);
    this.element.addEventListener("contextmenu", (event) => event.preventDefault());
    this.element.addEventListener("pointerdown", (event) => this.#follow(event, press(event)));
    this.element.addEventListener("wheel", (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
      this.zoom(Math.exp(-pixels / 500), this.#local(event));
    });
  }

  /** Show a loaded picture, whole. */
  show(image) {
    image.alt = "";
    image.draggable = false;
    this.image.replaceWith(image);
    this.image = image;
    this.frame();
  }

  get size() {
    return { width: this.image.naturalWidth, height: this.image.naturalHeight };
  }

  frame(box = [0, 0, this.size.width, this.size.height]) {
    const [x, y, width, height] = box;
    const { clientWidth, clientHeight } = this.element;
    const room = Math.min((clientWidth - 2 * MARGIN_PX) / width, (clientHeight - 2 * MARGIN_PX) / height);
    const scale = Math.min(Math.max(room, 0.001), MAX_SCALE);
    this.#move(scale, clientWidth / 2 - scale * (x + width / 2), clientHeight / 2 - scale * (y + height / 2));
    this.#framed = box;
  }

  zoom(factor, about = { x: this.element.clientWidth / 2, y: this.element.clientHeight / 2 }) {
    const least = 100 / Math.max(this.size.width, this.size.height);
    const scale = Math.min(Math.max(this.scale * factor, least), MAX_SCALE);
    const kept = scale / this.scale;
    this.#move(scale, about.x - (about.x - this.offset.x) * kept, about.y - (about.y - this.offset.y) * kept);
  }

  toScreen = ({ x, y }) => ({ x: x * this.scale + this.offset.x, y: y * this.scale + this.offset.y });

  toPhoto(event) {
    const { x, y } = this.#local(event);
    const rounded = (value) => Math.round((100 * value) / this.scale) / 100;
    return { x: rounded(x - this.offset.x), y: rounded(y - this.offset.y) };
  }

  #local(event) {
    const { left, top } = this.element.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  #move(scale, x, y) {
    Object.assign(this, { scale, offset: { x, y } });
    this.#framed = null;
    this.image.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
    this.draw();
  }

  #follow(start, { drag, release, click }) {
    const listening = new AbortController();
    const listen = (type, listener) =>
      this.element.addEventListener(type, listener, { signal: listening.signal });
    const from = this.offset;
    let moved = false;
    this.element.setPointerCapture(start.pointerId);
    listen("pointermove", (event) => {
      const [dx, dy] = [event.clientX - start.clientX, event.clientY - start.clientY];
      moved ||= Math.hypot(dx, dy) > DRAG_FROM_PX;
      if (moved && drag) drag(this.toPhoto(event));
      else if (moved) this.#move(this.scale, from.x + dx, from.y + dy);
    });
    listen("pointerup", (event) => (moved ? release?.(this.toPhoto(event)) : click?.(this.toPhoto(start))));
    listen("lostpointercapture", () => listening.abort());
  }
}

export async function loadImage(source) {
  const image = new Image();
  image.src = source;
  await new Promise((resolve, reject) => {
    image.onload = resolve;
    image.onerror = () => reject(new Error("This photo cannot be read."));
  });
  return image;
}
