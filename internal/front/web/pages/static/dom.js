// Finding elements, fetching parts of pages, and short notices.

const toastTime = 2500;
/** Slow work is followed by a rest of this many times its length, so that a page takes only a share of the machine. */
const restFactor = 4;
const longestRest = 10_000;

/**
 * Returns an element that the page's template always has.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [root]
 * @returns {T}
 */
export function find(selector, type, root = document) {
  const element = root.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * @param {string} selector
 * @param {ParentNode} [root]
 * @returns {HTMLElement[]}
 */
export function findAll(selector, root = document) {
  return [...root.querySelectorAll(selector)].filter((element) => element instanceof HTMLElement);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @param {string | undefined} address
 * @param {string} name of a parameter
 * @param {string | number} value
 */
export function addressWith(address, name, value) {
  const url = new URL(address ?? "", location.href);
  url.searchParams.set(name, String(value));
  return url.href;
}

/** An answer of the server that is not a success, or with the status 0, the lack of one. */
export class ServerError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {"" | "offline" | "signed-out"} trouble the id of the sign that says so */
export function showConnection(trouble) {
  for (const sign of findAll("#offline, #signed-out")) sign.hidden = sign.id !== trouble;
}

export const isCutOff = () => findAll("#offline, #signed-out").some((sign) => !sign.hidden);

/** @param {number} status */
function unreachable(status) {
  showConnection("offline");
  return new ServerError(status, "The server cannot be reached. Is skein serve still running?");
}

/**
 * Returns the error that a refusal names: in a page, or in a document of the API.
 * @param {Response} response
 */
async function refusalOf(response) {
  if (response.status === 401) {
    showConnection("signed-out");
    return new ServerError(401, "You are signed out. Open the link that skein serve printed.");
  }
  const text = await response.text();
  const error = response.headers.get("Content-Type") === "application/json" && text ? JSON.parse(text).error : undefined;
  const named = error ? [error.message, error.suggestion].filter(Boolean).join(". ") : parse(text).querySelector("#problem")?.textContent;
  // A proxy answers for a server that does not.
  if (!named && response.status >= 502) return unreachable(response.status);
  showConnection("");
  return new ServerError(response.status, named ?? `The server answered with status ${response.status}.`);
}

/**
 * Is fetch, but fails unless the answer is a success, and with words that name the cause.
 * @param {string} url
 * @param {RequestInit} [options]
 */
export async function request(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw options?.signal?.aborted ? error : unreachable(0);
  });
  if (!response.ok) throw await refusalOf(response);
  showConnection("");
  return response;
}

/** @param {string} html */
function parse(html) {
  return make("template", { innerHTML: html }).content;
}

/**
 * Fetches a part of a page, which the server has rendered and escaped.
 * @param {string} url
 * @param {string} selector the element to take from the answer
 * @param {AbortSignal} [signal]
 * @returns {Promise<HTMLElement>}
 */
export async function fetchPart(url, selector, signal) {
  const response = await request(url, { signal, headers: { Accept: "text/html" } });
  const html = await response.text().catch((error) => {
    throw signal?.aborted ? error : unreachable(0);
  });
  return find(selector, HTMLElement, parse(html));
}

/** @type {number | undefined} */
let toastTimer;

/** @param {string} text */
export function toast(text) {
  const element = find("#toast", HTMLElement);
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), toastTime);
}

/** @param {unknown} error */
export function report(error) {
  if (error instanceof Error && error.name !== "AbortError") toast(error.message);
}

/**
 * Is the only way to the clipboard on plain HTTP beyond loopback.
 * @param {string} text
 */
function copyByCommand(text) {
  const fill = (/** @type {ClipboardEvent} */ event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return copied;
}

/**
 * @param {string} text
 * @param {string} what
 */
export async function copy(text, what) {
  const copied = navigator.clipboard ? await navigator.clipboard.writeText(text).then(() => true, () => false) : copyByCommand(text);
  toast(copied ? `Copied the ${what}` : `The browser did not let the page copy the ${what}`);
}

/**
 * Returns a function that runs work, never twice at once, and rests after each run: the longer, the slower it was.
 * Calls that come meanwhile add up to one more run.
 * @param {() => Promise<void>} work
 * @param {number} rest in milliseconds
 * @returns {() => Promise<void>}
 */
export function paced(work, rest) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      const began = performance.now();
      await work().catch(report);
      const took = performance.now() - began;
      await new Promise((resolve) => setTimeout(resolve, Math.max(rest, Math.min(restFactor * took, longestRest))));
    }
    running = false;
  };
}

/**
 * Calls back whenever an element comes near the screen.
 * @param {Element} element
 * @param {() => void} callback
 * @returns {IntersectionObserver}
 */
export function whenNear(element, callback) {
  const options = { rootMargin: "600px" };
  const observer = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && callback(), options);
  observer.observe(element);
  return observer;
}
