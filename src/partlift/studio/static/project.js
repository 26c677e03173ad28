// What the server knows of the project, kept current by polling.

import { get, newestOnly } from "./api.js";

const POLL_MS = 700;

/** Fires "change" when photos, labels or the model change, and "status" at every poll. */
export const project = new EventTarget();

export const categoryOf = (id) => project.categories.find((category) => category.id === id);

export const refresh = newestOnly(async () => {
  const { content, status } = await get("project", { known: project.stamp ?? "" });
  Object.assign(project, content, { status });
  if (content) project.dispatchEvent(new Event("change"));
  project.dispatchEvent(new Event("status"));
});

export async function poll() {
  // An edit that cannot be saved says so itself, so a failed poll need not.
  if (!document.hidden) await refresh().catch(() => {});
  setTimeout(poll, POLL_MS);
}
