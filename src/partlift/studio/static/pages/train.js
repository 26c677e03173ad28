// The Train tab: one button, its progress, and how the model did on photos that it did not learn from.

import { get, post, remove, url } from "../api.js";
import { counted, fill, h, icon, percent } from "../dom.js";
import { project, refresh } from "../project.js";

const KINDS = {
  standard: "Standard: a minute or two",
  best: "Best: about four times as long",
  quick: "Quick: rough, needs no download",
};

const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

const figureCard = ({ value, unit, label }) =>
  h(
    "div",
    { class: "figure" },
    h("b", {}, value.toFixed(unit === "%" ? 0 : 1), h("small", {}, unit)),
    h("span", {}, label),
  );

const worstCard = (name) =>
  h(
    "a",
    { class: "card", href: `#label/${encodeURIComponent(name)}`, title: name },
    h("img", { src: url("thumbnail", { name }), alt: "" }),
    h("span", { class: "name" }, name.split("/").at(-1)),
  );

function categoryResult({ category, held_out_photos: count, figures, worst }) {
  const summary = count
    ? `Scored on ${counted(count, "photo")} that it had not learned from`
    : "Too few photos to hold any out, so it has no scores. Label more.";
  return [
    h("h2", {}, category, h("span", { class: "note" }, summary)),
    h("div", { class: "figures" }, figures.map(figureCard)),
    worst.length > 0 && [
      h("h3", {}, "Worst photos. Check their labels, then label more like them."),
      h("div", { class: "cards" }, worst.map(worstCard)),
    ],
  ];
}

export function trainPage() {
  const ready = h("p", { class: "lead" });
  const options = Object.entries(KINDS).map(([value, text]) => h("option", { value }, text));
  const kind = h("select", { "aria-label": "Kind of model" }, options);
  const start = h(
    "button",
    { class: "primary", onclick: () => post("training", { kind: kind.value }).then(refresh) },
    "Train",
  );
  const cancel = h("button", { onclick: () => remove("training").then(refresh) }, "Cancel");
  const stage = h("span", { class: "sentence" });
  const time = h("span", { class: "note" });
  const bar = h("progress", { max: 1 });
  const running = h("div", { class: "running" }, h("div", {}, stage, time), bar);
  const outcome = h("p", { class: "outcome sentence", role: "status" });
  const remarks = h("p", { class: "note remarks" });
  const results = h("div", { class: "results" });
  const heading = h("div", {}, h("h1", {}, "Train a model"), ready);
  const element = h(
    "section",
    { id: "train-page" },
    h(
      "div",
      { class: "sheet" },
      h("header", {}, heading, kind, start, cancel),
      running,
      outcome,
      remarks,
      results,
    ),
  );

  function drawStatus() {
    const training = project.status.training;
    const busy = training.state === "running";
    start.hidden = kind.hidden = busy;
    running.hidden = cancel.hidden = !busy;
    stage.textContent = training.stage;
    time.textContent = `${percent(training.share)} · ${clock(training.seconds)}`;
    bar.value = training.share;
    outcome.textContent =
      {
        finished: `Trained in ${clock(training.seconds)}.`,
        cancelled: project.model ? "Cancelled. The earlier model is kept." : "Cancelled.",
        failed: training.error,
      }[training.state] ?? project.model_error;
    outcome.classList.toggle("bad", training.state === "failed" || Boolean(project.model_error));
    remarks.textContent = training.remarks.join("\n");
  }

  let shown;
  async function drawProject() {
    const { trainable, unfinished, model } = project;
    const left = unfinished ? ` ${unfinished} unfinished or not accepted, and left out.` : "";
    ready.textContent = trainable
      ? `${counted(trainable, "object")} ready.${left || " You can go on labelling while it trains."}`
      : `Label and accept some photos first. About 20 make a first model.${left}`;
    start.disabled = !trainable;
    start.textContent = model ? "Train again" : "Train";
    start.classList.toggle("primary", !model);
    if (shown === model?.revision) return;
    shown = model?.revision;
    const next = h(
      "footer",
      {},
      h("a", { class: "button primary", href: "#try" }, "Try it"),
      h("a", { class: "button", href: "#label" }, "Label more with its help"),
      h("a", { class: "button", href: url("model/file"), download: "" }, icon("download"), "Model"),
    );
    fill(results, model && [(await get("model/scores")).map(categoryResult), next]);
  }

  project.addEventListener("status", drawStatus);
  project.addEventListener("change", drawProject);
  drawStatus();
  drawProject();
  return { element };
}
