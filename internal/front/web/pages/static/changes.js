// News of changed sessions.

import { isCutOff, request, showConnection } from "./dom.js";

/** An agent that exits changes no store, and ages grow by themselves. */
const tickTime = 30_000;
const partialTime = 1000;
const retryTime = 1500;

/**
 * Calls back when any session may have changed, with what happened to the followed one:
 * "", "appended", "rewritten" or "gone".
 * @param {(followed: string) => void} callback
 * @param {string} [id] the session to follow
 */
export function onChange(callback, id = "") {
  if (!("follows" in document.body.dataset)) return;
  /** @type {EventSource | undefined} */
  let source;
  /** @type {number | undefined} */
  let retry;
  const listen = () => {
    source?.close();
    clearTimeout(retry);
    // A hidden tab gives up its stream, since a browser has only six connections to a server.
    if (document.hidden) return;
    source = new EventSource(`/changes?${new URLSearchParams({ id })}`);
    source.onmessage = (event) => {
      showConnection("");
      callback(JSON.parse(event.data).followed);
    };
    // The browser's own retrying ends at the first refusal, but another tab may sign in again.
    source.onerror = () => {
      source?.close();
      // Leaving the page ends the stream too, so nothing is said at once.
      retry = setTimeout(() => askWhy().then(listen), retryTime);
    };
  };
  document.addEventListener("visibilitychange", listen);
  const isAwake = () => !document.hidden && !isCutOff();
  setInterval(() => isAwake() && callback("appended"), tickTime);
  // The first refresh has nothing to report until it ends, but there is more to show all the time.
  setInterval(() => isAwake() && document.querySelector(".partial") && callback(""), partialTime);
  listen();
}

/** A stream does not say why it failed. A request does, and shows it. */
function askWhy() {
  return request("/api/v1/agents", { method: "HEAD" }).catch(() => undefined);
}
