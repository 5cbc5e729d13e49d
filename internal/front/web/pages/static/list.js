// A list of sessions that grows as it is scrolled and follows the stores, without moving what is being looked at.

import { onChange } from "./changes.js";
import { fetchPart, find, findAll, make, paced, report, whenNear } from "./dom.js";
import { bind } from "./keys.js";
import { morph } from "./morph.js";
import { isOnScreen, keepPlace, putAt, topOf } from "./place.js";

/** @typedef {{id: string | undefined, updated: string | undefined, top: number}} Mark a row on screen */
/** @typedef {{rows: number, total: number, marks: Mark[], selected: string | undefined}} Place */

export class List {
  /**
   * @param {string} path the address that gives the rows alone
   * @param {() => URLSearchParams} query
   * @param {HTMLElement} [field] where the focus is when it is on no row
   */
  constructor(path, query, field) {
    this.path = path;
    this.query = query;
    this.field = field;
    this.element = find("#results", HTMLElement);
    /** Cancels all that was asked under an earlier query. */
    this.pending = new AbortController();
    /** Loads take turns, so that no row comes twice. @type {Promise<void>} */
    this.queue = Promise.resolve();
    /** @type {IntersectionObserver | undefined} */
    this.nearEnd = undefined;
    bind(["j", "ArrowDown"], "Next session", () => this.move(1));
    bind(["k", "ArrowUp"], "Previous session", () => this.move(-1));
    bind(["o"], "Open it, as does Enter", () => findAll(".title:focus")[0]?.click());
    this.element.addEventListener("click", (event) => this.#clicked(event));
  }

  /** @param {() => void} arrive is called if the page has no place to return to */
  async start(arrive) {
    const restore = (/** @type {Place} */ place) => this.#inTurn((signal) => this.#restore(place, signal));
    await keepPlace({ place: () => this.#place(), restore, arrive });
    this.#awaitEnd();
    onChange(paced(() => this.#inTurn((signal) => this.#refresh(signal)), 1000));
  }

  /** Shows the rows of a new query, or why there are none. Those of the old one never stay. */
  search() {
    this.pending.abort();
    this.pending = new AbortController();
    this.element.ariaBusy = "true";
    return this.#inTurn(async (signal) => {
      try {
        morph(this.element, await fetchPart(`${this.path}?${this.query()}`, "#results", signal));
      } catch (error) {
        if (signal.aborted || !(error instanceof Error)) return;
        const again = make("button", { type: "button", onclick: () => this.search() }, "Try again");
        const words = [make("h2", {}, error.message), make("p", {}, again)];
        this.element.replaceChildren(make("div", { className: "empty", id: "failure" }, ...words));
        this.element.ariaBusy = null;
      }
      this.#awaitEnd();
    });
  }

  /** @param {number} step */
  move(step) {
    const rows = this.#rows().filter((row) => row.querySelector(".title"));
    const from = rows.findIndex((row) => row.contains(document.activeElement));
    const to = from < 0 && document.activeElement !== this.field ? rows.findIndex(isOnScreen) : from + step;
    const row = rows[Math.min(to, rows.length - 1)];
    (row ? find(".title", HTMLElement, row) : this.field)?.focus();
  }

  #rows() {
    return findAll(".row", this.element);
  }

  /** @param {MouseEvent} event */
  #clicked(event) {
    const link = event.target instanceof Element && event.target.closest("a");
    if (!link) return;
    // Safari gives a clicked link no focus, and the focus is the selection.
    link.focus({ preventScroll: true });
    if (!link.matches(".more")) return;
    event.preventDefault();
    this.#inTurn((signal) => this.#grow(signal));
  }

  /** @param {(signal: AbortSignal) => Promise<void>} work */
  #inTurn(work) {
    const { signal } = this.pending;
    this.queue = this.queue.then(() => (signal.aborted ? undefined : work(signal))).catch(report);
    return this.queue;
  }

  /** @returns {Place} */
  #place() {
    const rows = this.#rows();
    // At the top, new sessions are to be seen. Below it, the row under the pointer matters most.
    const held = scrollY === 0 ? [] : [...findAll(".row:hover", this.element), ...rows.filter(isOnScreen)];
    return {
      rows: rows.length,
      total: Number(this.element.dataset.total),
      marks: held.map((row) => ({ id: row.dataset.id, updated: row.dataset.updated, top: topOf(row) })),
      selected: rows.find((row) => row.contains(document.activeElement))?.dataset.id,
    };
  }

  /** @param {Mark[]} marks */
  #hold(marks) {
    const rows = new Map(this.#rows().map((row) => [row.dataset.id, row]));
    // A session that has gone on has moved up the list, and would take the screen with it.
    const mark = marks.find(({ id, updated }) => rows.get(id)?.dataset.updated === updated) ?? marks.find(({ id }) => rows.has(id));
    const row = rows.get(mark?.id);
    if (mark && row) putAt(row, mark.top);
  }

  /**
   * Fetches the page again, as far down as the list went.
   * @param {Place} place
   * @param {AbortSignal} signal
   */
  async #fetchAgain({ rows, total, marks }, signal) {
    const fetchRows = (/** @type {number} */ limit) => fetchPart(`${location.pathname}?${this.query()}&limit=${limit}`, "main", signal);
    const page = await fetchRows(rows);
    const added = Number(find("#results", HTMLElement, page).dataset.total) - total;
    return added > 0 && marks.length > 0 && page.querySelector(".more") ? fetchRows(rows + added) : page;
  }

  /** @param {HTMLElement} page */
  #show(page) {
    for (const fresh of findAll("[data-live]", page)) morph(find(`#${fresh.id}`, HTMLElement), fresh);
  }

  /** @param {AbortSignal} signal */
  async #refresh(signal) {
    const page = await this.#fetchAgain(this.#place(), signal);
    const { marks } = this.#place();
    this.#show(page);
    this.#hold(marks);
    this.#awaitEnd();
  }

  /**
   * @param {Place} place
   * @param {AbortSignal} signal
   */
  async #restore(place, signal) {
    if (place.rows > this.#rows().length || place.total !== Number(this.element.dataset.total)) {
      this.#show(await this.#fetchAgain(place, signal));
    }
    this.#hold(place.marks);
    const row = this.#rows().find((row) => row.dataset.id === place.selected);
    if (row) findAll(".title", row)[0]?.focus({ preventScroll: true });
  }

  /** @param {AbortSignal} signal */
  async #grow(signal) {
    const more = this.element.querySelector(".more");
    if (!(more instanceof HTMLAnchorElement)) return;
    const part = await fetchPart(this.path + more.search, "#results", signal);
    const shown = new Set(findAll(".rows > li", this.element).map((item) => item.dataset.id));
    const added = findAll(".rows > li", part).filter((item) => !shown.has(item.dataset.id));
    find(".rows", HTMLElement, this.element).append(...added);
    if (more === document.activeElement) added.flatMap((item) => findAll(".title", item))[0]?.focus();
    more.replaceWith(...findAll(".more", part));
    this.#awaitEnd();
  }

  #awaitEnd() {
    this.nearEnd?.disconnect();
    const more = this.element.querySelector(".more");
    if (more) this.nearEnd = whenNear(more, () => this.#inTurn((signal) => this.#grow(signal)));
  }
}

/** Starts a list whose query is the page's address. */
export function startList() {
  return new List(location.pathname, () => new URLSearchParams(location.search)).start(() => undefined);
}
