// Building elements. Strings always become text nodes, so a name can never be markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children. Arrays are flattened, and false, null and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const h = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A class attribute from an object of name: condition. */
export const classes = (base, conditions) =>
  [base, ...Object.keys(conditions).filter((name) => conditions[name])].join(" ");

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

/** A probability, which is never shown as a certainty. */
export const chance = (share) => (share < 0.005 ? "<1%" : percent(Math.min(share, 0.99)));

const ICONS = {
  box: "M3 4h4v4H3zM17 16h4v4h-4zM7 6h12v10M5 8v10h12",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  cube: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  car: "M5 17H3v-4l3-1 2.5-5h7l3 5 2.5 1v4h-2M9 17h6M6 12h12.5M5 17a2 2 0 104 0 2 2 0 10-4 0M15 17a2 2 0 104 0 2 2 0 10-4 0",
  download: "M12 4v11M7 10.5l5 5 5-5M5 20h14",
  eye: "M2.5 12S6 5.5 12 5.5 21.5 12 21.5 12 18 18.5 12 18.5 2.5 12 2.5 12zM9.5 12a2.5 2.5 0 105 0 2.5 2.5 0 10-5 0",
  eyeShut: "M3 10s3 5.5 9 5.5 9-5.5 9-5.5M12 15.5V19M6.5 13.7L4.5 17M17.5 13.7l2 3.3",
  file: "M6 3h8l5 5v13H6zM14 3v5h5",
  frame: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  keyboard: "M3 7h18v11H3zM7 11h.01M11 11h.01M15 11h.01M8 14.5h8",
  left: "M14.5 6l-6 6 6 6",
  pencil: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19z",
  photo: "M4 5h16v14H4zM4 16l5-5 4 4 2.5-2.5L20 17M15.5 9h.01",
  plus: "M12 5v14M5 12h14",
  redo: "M15 5l5 5-5 5M20 10H9.5a5 5 0 000 10H13",
  right: "M9.5 6l6 6-6 6",
  swap: "M8 4L4 8l4 4M4 8h14M16 12l4 4-4 4M20 16H6",
  trash: "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13",
  undo: "M9 5l-5 5 5 5M4 10h10.5a5 5 0 010 10H11",
  warning: "M12 4l9 16H3zM12 10v4.5M12 17.3h.01",
};

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export const iconButton = (name, title, onclick, attributes = {}) =>
  h(
    "button",
    { type: "button", class: "quiet", title, "aria-label": title, onclick, ...attributes },
    icon(name),
  );

/** A row of buttons of which one is chosen. */
export const segments = (label, texts, chosen, pick) =>
  h(
    "div",
    { class: "segments", role: "group", "aria-label": label },
    texts.map((text, index) =>
      h(
        "button",
        { type: "button", "aria-pressed": String(index === chosen), onclick: () => pick(index) },
        text,
      ),
    ),
  );

export const emptyState = (iconName, title, text, ...actions) =>
  h("div", { class: "empty" }, icon(iconName), h("h2", {}, title), h("p", {}, text), actions);

/** Show a message for a while. Returns its element, for a caller that removes it sooner. */
export function toast(message, { kind = "info", seconds = kind === "error" ? 12 : 5 } = {}) {
  const element = h("div", { class: `toast ${kind}`, onclick: () => element.remove() }, message);
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), seconds * 1000);
  return element;
}

/** Open a modal dialog that removes itself when closed. */
export function dialog(className, ...children) {
  const element = h("dialog", { class: className, onclose: () => element.remove() }, children);
  document.body.append(element);
  element.showModal();
  return element;
}
