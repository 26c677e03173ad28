// Calls to the server.

export class ApiError extends Error {
  /** `status` is 0 where no answer came. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const url = (path, query = {}) => `api/${path}?${new URLSearchParams(query)}`;

async function call(method, path, query, content) {
  const body = content === undefined || content instanceof Blob ? content : JSON.stringify(content);
  let response, text;
  try {
    response = await fetch(url(path, query), { method, body });
    text = await response.text();
  } catch {
    throw new ApiError("The studio does not answer. Is `partlift studio` still running?", 0);
  }
  const answer = response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : null;
  if (response.ok) return answer;
  throw new ApiError(answer?.error ?? "The studio failed. Its terminal shows the cause.", response.status);
}

export const get = (path, query) => call("GET", path, query);
export const put = (path, content, query) => call("PUT", path, query, content);
export const post = (path, content, query) => call("POST", path, query, content);
export const remove = (path) => call("DELETE", path);

/** Wrap `work` so that one call runs at a time, and of those that wait only the newest runs. */
export function newestOnly(work) {
  let running = null;
  let waiting = false;
  return () => {
    waiting = true;
    running ??= (async () => {
      try {
        while (waiting) {
          waiting = false;
          await work();
        }
      } finally {
        running = null;
      }
    })();
    return running;
  };
}
