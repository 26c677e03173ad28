// The frame of the page: tabs, the header's status, and errors that nothing else caught.

import { post } from "./api.js";
import { fill, percent, toast } from "./dom.js";
import { onDrop } from "./files.js";
import { labelPage } from "./label/page.js";
import { explorePage } from "./pages/explore.js";
import { trainPage } from "./pages/train.js";
import { tryPage } from "./pages/try.js";
import { poll, project, refresh } from "./project.js";

const RESCAN_AFTER_MS = 1000; // Photos copied in since the server last looked can wait until the page is up.
const rescan = () => post("rescan").catch(() => {});

addEventListener("unhandledrejection", (event) => toast(event.reason.message, { kind: "error" }));

await refresh();
document.getElementById("project-name").textContent = project.name;
document.title = `${project.name} · partlift studio`;

// A page has an `element`, and may have `show(argument)`, `drop(files)` and `key(event)`.
const pages = { label: labelPage(), train: trainPage(), try: tryPage(), explore: explorePage() };
let current;

function route() {
  const [wanted, argument] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(pages, wanted) ? wanted : "label";
  current = pages[name];
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  }
  for (const page of Object.values(pages)) page.element.hidden = page !== current;
  document.activeElement.blur();
  current.show?.(argument && decodeURIComponent(argument));
}

function showActivity() {
  const { training, background } = project.status;
  const text = training.state === "running" ? `${training.stage} ${percent(training.share)}` : background;
  document.getElementById("activity").textContent = text ?? "";
}

fill(
  document.querySelector("main"),
  Object.values(pages).map((page) => page.element),
);
addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  if (!document.querySelector("dialog[open]")) current.key?.(event);
});
addEventListener("focus", rescan);
onDrop((files) => (current.drop ?? pages.label.drop)(files));
project.addEventListener("status", showActivity);
route();
poll();
setTimeout(rescan, RESCAN_AFTER_MS);
