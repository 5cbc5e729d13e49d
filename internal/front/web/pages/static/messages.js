// The run of messages that a transcript page holds, which grows at both ends.

import { offerCopies } from "./code.js";
import { addressWith, fetchPart, find, findAll, make, report, ServerError, whenNear } from "./dom.js";
import { morph } from "./morph.js";
import { putAt, topOf } from "./place.js";

/** @typedef {"earlier" | "later"} Side */

/** @type {Side[]} */
const sides = ["earlier", "later"];

export class Messages {
  constructor() {
    /** Is called when the agent has rewritten the transcript. */
    this.onStale = () => {};
    this.list = find("#messages", HTMLElement);
    /** Where the next part on each side is. */
    this.sources = { earlier: "", later: "" };
    /** Loads take turns, so that no part comes twice. @type {Promise<unknown>} */
    this.queue = Promise.resolve();
    /** @type {IntersectionObserver[]} */
    this.observers = [];
    this.#adopt(find(".part", HTMLElement, this.list), sides);
    for (const side of sides) find(`#${side}`, HTMLElement).addEventListener("click", () => this.#grow(side));
    this.list.addEventListener("error", (event) => explainPicture(event.target), true);
    // These have failed before anything listened.
    for (const picture of this.list.querySelectorAll("img")) if (picture.complete && picture.naturalWidth === 0) explainPicture(picture);
  }

  /** Loads further parts as the reader comes near either end, which may be so already. */
  growOnScroll() {
    for (const observer of this.observers) observer.disconnect();
    this.observers = sides.map((side) => whenNear(find(`#${side}`, HTMLElement), () => this.#grow(side)));
  }

  /** @param {Side} side */
  #grow(side) {
    // A part of folded steps can be so short that the end is still near.
    this.inTurn(async () => this.hasMore(side) && this.add(side)).then(() => this.growOnScroll(), report);
  }

  /** @param {Side} side */
  hasMore(side) {
    return !find(`#${side}`, HTMLElement).hidden;
  }

  /**
   * Runs work that loads messages, after all such work before it.
   * @template T
   * @param {() => Promise<T>} work
   */
  inTurn(work) {
    const running = this.queue.then(work);
    this.queue = running.catch(() => undefined);
    return running;
  }

  /**
   * Fetches the part at a message's index, or at "start" or "end".
   * @param {number | string} at
   */
  fetchAt(at) {
    return fetchPart(addressWith(this.list.dataset.source, "at", at), ".part");
  }

  /**
   * Shows a part in place of all others.
   * @param {HTMLElement} part
   */
  showOnly(part) {
    this.#adopt(part, sides);
    this.list.replaceChildren(part);
    if (this.observers.length > 0) this.growOnScroll();
  }

  /**
   * Adds the next part on one side, and leaves what is on screen where it is.
   * @param {Side} side
   * @returns {Promise<boolean>} whether it had anything new
   */
  async add(side) {
    const part = await fetchPart(this.sources[side], ".part").catch((error) => {
      if (!(error instanceof ServerError && error.status === 409)) throw error;
      this.onStale();
    });
    if (!part) return false;
    // Any of them may be a result that is about to leave for its call.
    const anchors = this.fromScreenOn().map((element) => ({ element, top: topOf(element) }));
    this.#adopt(part, [side]);
    this.#mergeSubagents(part);
    const isNews = part.firstElementChild !== null;
    if (isNews) this.list.insertAdjacentElement(side === "earlier" ? "afterbegin" : "beforeend", part);
    this.#joinResults();
    const anchor = anchors.find(({ element }) => element.isConnected);
    if (anchor) putAt(anchor.element, anchor.top);
    return isNews;
  }

  /**
   * @param {HTMLElement} part
   * @param {Side[]} ends the sides on which it is the outermost
   */
  #adopt(part, ends) {
    for (const side of ends) {
      this.sources[side] = part.dataset[side] ?? "";
      find(`#${side}`, HTMLElement).hidden = !part.hasAttribute(`data-has-${side}`);
    }
    offerCopies(part);
  }

  /**
   * A link that is shown already keeps its place, and learns how far its subagent has come.
   * @param {HTMLElement} part
   */
  #mergeSubagents(part) {
    const shown = new Map(findAll("[data-subagent]", this.list).map((link) => [link.dataset.subagent, link]));
    for (const link of findAll("[data-subagent]", part)) {
      const old = shown.get(link.dataset.subagent);
      if (!old) continue;
      link.remove();
      morph(old, link);
    }
  }

  /** Puts each result that came in another part than its call under that call. */
  #joinResults() {
    /** @type {Map<string | undefined, HTMLElement>} */
    const calls = new Map();
    for (const step of findAll("[data-call], [data-result-of]", this.list)) {
      if (step.dataset.call) calls.set(step.dataset.call, step);
      const call = calls.get(step.dataset.resultOf);
      if (call && !step.matches("[open], .current")) join(call, step);
    }
  }

  /** Returns the messages that no fold hides. */
  visible() {
    return findAll(".message", this.list).filter((message) => !message.parentElement?.closest("details:not([open])"));
  }

  /** Returns the visible messages from the first on screen on. An open run of steps is only its steps. */
  fromScreenOn() {
    const barBottom = find(".bar", HTMLElement).getBoundingClientRect().bottom;
    const all = this.visible().filter((message) => !message.matches(".run[open]"));
    const first = all.findIndex((message) => message.getBoundingClientRect().bottom > barBottom);
    return all.slice(first);
  }

  firstOnScreen() {
    return this.fromScreenOn()[0];
  }
}

/**
 * Makes of a call and a step that holds its result what the server makes of the two.
 * @param {HTMLElement} call
 * @param {HTMLElement} step
 */
function join(call, step) {
  const summary = find(":scope > summary", HTMLElement, call);
  if ("command" in call.dataset) {
    find(".gist", HTMLElement, summary).after(make("span", { className: "outcome" }, find(".gist", HTMLElement, step).textContent ?? ""));
  }
  summary.append(...findAll(".exit", step));
  if (step.classList.contains("failed")) call.classList.add("failed");
  find(".index", HTMLElement, call).before(find(".raw", HTMLElement, step));
  find(".tools", HTMLElement, step).remove();
  const result = find(".body", HTMLElement, step);
  Object.assign(result, { id: step.id, className: step.className.replace("message", "result") });
  find(".tools", HTMLElement, call).before(result);
  const run = step.closest(".run");
  step.remove();
  const left = run?.querySelectorAll(".steps > *").length;
  if (left === 0) run?.remove();
  else if (run) find(".speaker", HTMLElement, run).textContent = left === 1 ? "1 step" : `${left} steps`;
}

/** @param {EventTarget | null} picture */
function explainPicture(picture) {
  if (!(picture instanceof HTMLImageElement)) return;
  picture.closest(".picture")?.replaceWith(make("p", { className: "faint" }, "The picture could not be read from the agent's store."));
}
