// A transcript's heading: the resume command, its menus, and the name, tags and star.

import { fetchPart, find, findAll, make, report, request, ServerError } from "./dom.js";
import { bind } from "./keys.js";
import { morph } from "./morph.js";

export class Heading {
  /**
   * @param {string} source the heading's address
   * @param {string} api the session's address in the API
   */
  constructor(source, api) {
    this.source = source;
    this.api = api;
    this.dialog = find("#labels", HTMLDialogElement);
    this.name = find("[name=name]", HTMLInputElement, this.dialog);
    this.tags = find("[name=tags]", HTMLInputElement, this.dialog);
    this.problem = find("[role=alert]", HTMLElement, this.dialog);

    // Buttons come and go as the session changes, so they cannot hold the listeners.
    document.addEventListener("click", (event) => {
      if (!(event.target instanceof Element)) return;
      const button = event.target.closest("#heading button");
      if (button?.id === "label") this.#edit();
      if (button?.id === "star") this.#star(button.ariaPressed !== "true").catch(report);
      if (!event.target.closest(".menu")) this.#closeMenus();
    });
    document.addEventListener("keydown", (event) => event.key === "Escape" && this.#closeMenus());
    find("#export form", HTMLFormElement).addEventListener("submit", (event) => {
      event.preventDefault();
      this.#export(event.submitter).catch(report);
    });
    this.dialog.addEventListener("submit", (event) => {
      if (event.submitter?.getAttribute("value") === "cancel") return;
      event.preventDefault();
      this.#save().catch((error) => this.problem.replaceChildren(error.message));
    });
    bind(["r"], "Copy the resume command", () => document.getElementById("resume")?.click());
    bind(["a"], "Copy the command that goes to its tmux pane", () => document.getElementById("attach")?.click());
    bind(["s"], "Star", () => document.getElementById("star")?.click());
    bind(["#"], "Name and tags", () => document.getElementById("label")?.click());
  }

  async load() {
    morph(find("#heading", HTMLElement), await fetchPart(this.source, "#heading"));
    document.title = `${this.#title()} · skein`;
    find(".reading", HTMLElement).textContent = this.#title();
  }

  counts() {
    const { messages, turns } = find("#heading", HTMLElement).dataset;
    return { messages: Number(messages), turns: Number(turns) };
  }

  /**
   * Asks for the session first, since a download that is refused would show the API's document in place of the page.
   * @param {HTMLElement | null} button
   */
  async #export(button) {
    await request(this.api).catch((error) => {
      const isGone = error instanceof ServerError && error.status === 404;
      throw isGone ? new Error("This session has been removed, so it cannot be exported.") : error;
    });
    const form = find("#export form", HTMLFormElement);
    const fields = [...new FormData(form, button)].map(([name, value]) => [name, String(value)]);
    make("a", { href: `${form.action}?${new URLSearchParams(fields)}`, download: "" }).click();
    this.#closeMenus();
  }

  #title() {
    return find("#heading h1", HTMLElement).textContent ?? "";
  }

  #closeMenus() {
    for (const menu of findAll(".menu[open]")) {
      if (menu.matches(":focus-within")) find("summary", HTMLElement, menu).focus({ preventScroll: true });
      menu.removeAttribute("open");
    }
  }

  #edit() {
    this.name.value = this.name.defaultValue = this.#title();
    this.tags.value = this.tags.defaultValue = findAll("#heading [data-tag]").map((tag) => tag.dataset.tag).join(" ");
    this.problem.replaceChildren();
    this.dialog.showModal();
  }

  async #save() {
    const words = (/** @type {string} */ text) => text.toLowerCase().split(/[\s,#]+/).filter(Boolean);
    const before = words(this.tags.defaultValue);
    const after = words(this.tags.value);
    await this.#retag(before, after);
    try {
      if (this.name.value !== this.name.defaultValue) await this.#call("PUT", "name", { name: this.name.value });
    } catch (error) {
      // Both are saved or neither. Tags go first, as only they can be put back exactly.
      await this.#retag(after, before);
      throw error;
    }
    this.dialog.close();
    await this.load();
  }

  /**
   * @param {string[]} from
   * @param {string[]} to
   */
  async #retag(from, to) {
    if (from.join() !== to.join()) await this.#call("PATCH", "tags", { add: to, remove: from.filter((tag) => !to.includes(tag)) });
  }

  /** @param {boolean} on */
  async #star(on) {
    await this.#call(on ? "PUT" : "DELETE", "star");
    await this.load();
  }

  /**
   * @param {string} method
   * @param {string} route
   * @param {object} [body]
   */
  async #call(method, route, body) {
    await request(`${this.api}/${route}`, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
  }
}
