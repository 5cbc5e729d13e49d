// The list of a transcript's turns, which marks the one being read.

import { fetchPart, find, findAll } from "./dom.js";
import { morph } from "./morph.js";

export class Outline {
  /** @param {() => number} position returns the index of the message being read */
  constructor(position) {
    this.position = position;
    this.list = find("#outline", HTMLElement);
    /** @type {HTMLElement[]} */
    this.links = [];
    const contents = find("#contents", HTMLDetailsElement);
    const narrow = matchMedia("(width < 62rem)");
    const fit = () => {
      contents.open = !narrow.matches;
    };
    fit();
    narrow.addEventListener("change", fit);
    this.list.addEventListener("click", fit);
    let frame = 0;
    addEventListener("scroll", () => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => this.mark());
    });
  }

  async load() {
    const turns = await fetchPart(this.list.dataset.source ?? "", ".turns");
    if (this.list.firstElementChild) morph(this.list.firstElementChild, turns);
    else this.list.append(turns);
    this.links = findAll("a", this.list);
    this.mark();
  }

  /**
   * Returns the link to the nearest prompt after or before a message.
   * @param {number} index
   * @param {number} step 1 or -1
   */
  neighbour(index, step) {
    if (step > 0) return this.links.find((link) => Number(link.dataset.index) > index);
    return this.links.findLast((link) => Number(link.dataset.index) < index);
  }

  mark() {
    const link = this.neighbour(this.position() + 1, -1) ?? this.links[0];
    if (!link || link.hasAttribute("aria-current")) return;
    this.list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    link.setAttribute("aria-current", "true");
    // It must not move from under the pointer or the keyboard.
    if (this.list.matches(":hover, :focus-within")) return;
    this.list.scrollTop += link.getBoundingClientRect().top - this.list.getBoundingClientRect().top - this.list.clientHeight / 2;
  }
}
