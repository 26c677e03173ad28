// Each photo's labels: loading, saving every change, noticing another tab's edits, and undo.

import { get, newestOnly, put } from "../api.js";
import { toast } from "../dom.js";
import { project, refresh } from "../project.js";

const RETRY_MS = 1500;
const UNDO_STEPS = 500;

/** Fires "change" when a photo's saving state changes. */
export const sheets = new EventTarget();
const open = new Map();
let past = [];
let future = [];

class OpenSheet {
  /** What is wrong with saving: null, "conflict" or "failed". */
  trouble = null;

  constructor(name, stored) {
    this.name = name;
    this.adopt(stored);
  }

  /** Take the server's labels. Undoing across them would overwrite another tab's work, so history goes. */
  adopt({ sheet, revision, problems }) {
    Object.assign(this, { sheet, saved: sheet, revision, problems, trouble: null, prelabelledBy: null });
    past = past.filter((step) => step.target !== this);
    future = future.filter((step) => step.target !== this);
  }

  get unsaved() {
    return this.sheet !== this.saved;
  }

  /** Show the model's pre-labels. They are saved only with the user's first edit. */
  offer(objects) {
    this.sheet = this.saved = { ...this.sheet, objects };
  }

  /** Make an edit that can be undone. */
  edit(sheet) {
    past = [...past.slice(-UNDO_STEPS), { target: this, sheet: this.sheet }];
    future = [];
    this.amend(sheet);
  }

  /** Add to the last edit, so that the two are undone as one. */
  amend(sheet) {
    Object.assign(this, { sheet, problems: [], prelabelledBy: "user" });
    announce();
    this.save();
  }

  save = newestOnly(async () => {
    const { sheet, name, revision } = this;
    if (!this.unsaved || this.trouble === "conflict") return;
    try {
      // A sheet that got no answer may have been stored, and the next must build on its revision.
      const sending = this.unanswered ?? sheet;
      this.unanswered = sending;
      const answer = await put("sheet", { sheet: sending, revision }, { name });
      Object.assign(this, { saved: sending, revision: answer.revision, trouble: null, unanswered: null });
      if (this.unsaved) this.save();
    } catch (error) {
      if (error.status) this.unanswered = null;
      if (error.status === 409) this.trouble = "conflict";
      else {
        if (!this.trouble) toast(error.message, { kind: "error" });
        this.trouble = "failed";
        clearTimeout(this.retry);
        this.retry = setTimeout(this.save, RETRY_MS);
      }
    }
    announce();
  });

  /** Whether these labels were made for the landmarks that the project has now. */
  get fitsProject() {
    return this.revision.startsWith(project.categories_revision);
  }

  /** End a conflict the way that the user chose. */
  async resolve(keepMine) {
    await refresh();
    const mine = keepMine && this.fitsProject && this.sheet;
    this.adopt(await get("sheet", { name: this.name }));
    if (mine) this.edit(mine);
    announce();
  }
}

/** The photo's labels as the server has them, unless this tab has changes still to save. */
export async function load(name) {
  const revision = open.get(name)?.revision;
  const stored = await get("sheet", { name });
  if (!open.has(name)) open.set(name, new OpenSheet(name, stored));
  const known = open.get(name);
  if (known.unsaved || known.revision !== revision) return known;
  if (known.revision === stored.revision) known.problems = stored.problems;
  else known.adopt(stored);
  return known;
}

export const unsaved = () => [...open.values()].filter((each) => each.unsaved);

function travel(from, to) {
  const step = from.pop();
  if (!step?.target.fitsProject) return null;
  to.push({ target: step.target, sheet: step.target.sheet });
  step.target.amend(step.sheet);
  return step.target;
}

/** Each returns the sheet that it changed, or null. */
export const undo = () => travel(past, future);
export const redo = () => travel(future, past);
export const canUndo = () => past.length > 0;
export const canRedo = () => future.length > 0;

function announce() {
  const waiting = unsaved();
  const state = waiting.some((each) => each.trouble) ? "Not saved" : waiting.length ? "Saving…" : "Saved";
  Object.assign(document.getElementById("saved"), {
    textContent: state,
    className: state === "Not saved" ? "bad" : "",
  });
  sheets.dispatchEvent(new Event("change"));
}

addEventListener("beforeunload", (event) => unsaved().length && event.preventDefault());
