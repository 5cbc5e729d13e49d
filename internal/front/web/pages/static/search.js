// Search as you type. The form's fields are the page's address.

import { find, paced } from "./dom.js";
import { bind } from "./keys.js";
import { List } from "./list.js";

/** Browsers limit how often a page may change its address. */
const addressRest = 150;

export function startSearch() {
  const form = find("#search", HTMLFormElement);
  const input = find("[name=q]", HTMLInputElement, form);
  const fields = () => [...new FormData(form)].map(([name, value]) => [name, String(value)]);
  const parameters = () => new URLSearchParams(fields().filter(([, value]) => value));
  const list = new List("/results", parameters, input);
  let typed = Promise.resolve();

  async function showAddress() {
    history.replaceState(history.state, "", `/?${parameters()}`.replace(/\?$/, ""));
    document.title = `${input.value.trim() || "Sessions"} · skein`;
  }
  const updateAddress = paced(showAddress, addressRest);

  async function enterList() {
    await typed;
    list.move(1);
  }

  form.addEventListener("input", () => {
    updateAddress();
    typed = list.search();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    enterList();
  });
  // A result may be opened before the next paced update, and Back must find all that was typed.
  list.element.addEventListener("click", showAddress);
  input.addEventListener("keydown", (event) => {
    if (event.isComposing || (event.key !== "ArrowDown" && event.key !== "Escape")) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key === "Escape") input.blur();
    else enterList();
  });
  bind(["/"], "Search", () => {
    input.focus();
    input.select();
  });
  return list.start(() => {
    if (!location.search && !matchMedia("(pointer: coarse)").matches) input.focus();
  });
}
