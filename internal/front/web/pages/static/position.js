// Where the reader is in a transcript, and going somewhere else in it, whether that is loaded or not.

import { findAll } from "./dom.js";
import { isOnScreen, putAt, topOf } from "./place.js";

/** @import { Messages } from "./messages.js" */

/**
 * @typedef {object} Place
 * @property {number} index the first message on screen, or 0 at the very top
 * @property {number} top how far down the screen it is
 * @property {boolean} following at the end of a running session
 * @property {Record<string, boolean>} folds whether each nearby message is unfolded, by its id
 * @property {string[]} shown the nearby steps whose runs are unfolded
 * @property {string | undefined} current the id of the selected message
 * @property {string | null | undefined} subagent the one whose link has the focus
 */

/** Within this many pixels of the end, the page moves with new messages. */
export const followMargin = 160;
/** The folds of this many messages on either side are remembered. */
const nearby = 200;

export const scrollToEnd = () => scrollTo(0, document.documentElement.scrollHeight);

/**
 * A run of steps has the index of its first.
 * @param {Element | undefined} message
 */
export const indexOf = (message) => Number((message?.id || message?.querySelector("[id]")?.id || "m0").slice(1));

/**
 * Returns what folds a message: itself, its call, or the switch of a long prompt.
 * @param {Element | undefined} message
 */
export const foldOf = (message) => message?.closest("details") ?? message?.querySelector("details") ?? undefined;

/** @param {Element} element */
export function unfoldAround(element) {
  for (let fold = element.parentElement?.closest("details"); fold; fold = fold.parentElement?.closest("details")) fold.open = true;
}

/** @param {HTMLElement} message */
export function markCurrent(message) {
  document.querySelector(".current")?.classList.remove("current");
  message.classList.add("current");
}

/** @param {HTMLElement} message */
function focusOn(message) {
  (findAll(":scope > summary", message.closest(".message") ?? message)[0] ?? message).focus({ preventScroll: true });
  markCurrent(message);
}

/**
 * Unfolds what hides a message, and makes it the current one.
 * @param {HTMLElement} message
 * @param {ScrollLogicalPosition} block
 */
export function select(message, block) {
  unfoldAround(message);
  focusOn(message);
  message.scrollIntoView({ block: message.offsetHeight > innerHeight / 2 ? "start" : block });
}

/**
 * Shows a message, and in it the first marked word.
 * @param {HTMLElement} message
 */
function land(message) {
  const fold = foldOf(message);
  if (fold) fold.open = true;
  select(message, "start");
  const hit = message.querySelector("mark");
  const box = hit?.getClientRects()[0];
  if (!hit || !box) return;
  const isOnTop = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2) === hit;
  if (!isOnTop || box.bottom > innerHeight - 2 * box.height) hit.scrollIntoView({ block: "center", inline: "center" });
}

export class Position {
  /** @param {Messages} messages */
  constructor(messages) {
    this.messages = messages;
  }

  /** Returns the selected message, if it is on screen. */
  current() {
    return findAll(".current").find(isOnScreen);
  }

  /** Returns the message that keys act on. */
  reading() {
    return this.current() ?? this.messages.firstOnScreen();
  }

  isAtEnd() {
    return !this.messages.hasMore("later") && document.documentElement.scrollHeight - scrollY - innerHeight < followMargin;
  }

  /**
   * Goes to a message's index, or to "start" or "end".
   * @param {number | string} at
   */
  async goTo(at) {
    const { messages } = this;
    const isLoaded = typeof at === "number" ? document.getElementById(`m${at}`) : !messages.hasMore(at === "start" ? "earlier" : "later");
    if (isLoaded) this.#show(at);
    else await messages.inTurn(() => this.jumpTo(at));
  }

  /**
   * Is goTo for work that has its turn, and loads anew.
   * @param {number | string} at
   */
  async jumpTo(at) {
    this.messages.showOnly(await this.messages.fetchAt(at));
    this.#show(at);
  }

  /** @param {number | string} at */
  #show(at) {
    const message = typeof at === "number" && this.#nearest(at);
    if (message) land(message);
    else if (at === "start") scrollTo(0, 0);
    else scrollToEnd();
  }

  /**
   * Returns the message with an index or, if a rewind has undone that one, the next.
   * @param {number} index
   */
  #nearest(index) {
    return document.getElementById(`m${index}`) ?? findAll(".message[id]", this.messages.list).find((message) => indexOf(message) > index);
  }

  /** @returns {Place} */
  place() {
    const first = this.messages.firstOnScreen();
    const near = findAll(".message[id]", this.messages.list).filter((message) => Math.abs(indexOf(message) - indexOf(first)) < nearby);
    return {
      index: scrollY === 0 && !this.messages.hasMore("earlier") ? 0 : indexOf(first),
      top: first ? topOf(first) : 0,
      following: this.isAtEnd() && document.querySelector("#heading .live") !== null,
      folds: Object.fromEntries(near.filter(foldOf).map((message) => [message.id, foldOf(message)?.open === true])),
      shown: near.filter((message) => message.closest(".run[open]")).map((message) => message.id),
      current: this.current()?.id,
      subagent: document.activeElement?.getAttribute("data-subagent"),
    };
  }

  /** @param {Place} place */
  restore(place) {
    const { messages } = this;
    return messages.inTurn(async () => {
      const isLoaded = place.following ? !messages.hasMore("later") : document.getElementById(`m${Math.max(place.index, 1)}`);
      if (!isLoaded) messages.showOnly(await messages.fetchAt(place.following ? "end" : place.index));
      await this.#arrange(place);
    });
  }

  /** Shows a rewritten transcript at the same place. */
  renew() {
    const { messages } = this;
    return messages.inTurn(async () => {
      const following = this.isAtEnd();
      const part = await messages.fetchAt(following ? "end" : indexOf(messages.firstOnScreen()));
      const place = { ...this.place(), following };
      messages.showOnly(part);
      await this.#arrange(place);
    });
  }

  /** @param {Place} place */
  async #arrange(place) {
    // A part of folded steps may not reach to the foot of the screen.
    do {
      restoreFolds(place);
    } while (!this.#scrollTo(place) && this.messages.hasMore("later") && (await this.messages.add("later")));
    const current = place.current && document.getElementById(place.current);
    if (current) focusOn(current);
    findAll("[data-subagent]").find((link) => link.dataset.subagent === place.subagent)?.focus({ preventScroll: true });
  }

  /**
   * @param {Place} place
   * @returns {boolean} whether the page was long enough
   */
  #scrollTo(place) {
    const message = this.#nearest(place.index);
    if (place.following || !message) scrollToEnd();
    else if (place.index === 0) scrollTo(0, 0);
    else return putAt(message.closest(".run:not([open])") ?? message.closest(".message") ?? message, place.top);
    return true;
  }
}

/** @param {Place} place */
function restoreFolds({ folds, shown }) {
  for (const [id, open] of Object.entries(folds)) {
    const message = document.getElementById(id);
    if (message?.matches(".message")) foldOf(message)?.toggleAttribute("open", open);
  }
  for (const id of shown) document.getElementById(id)?.closest(".run")?.setAttribute("open", "");
}
