// The dashboard follows the stores, and the arrow keys move among its bars and days.

import { onChange } from "./changes.js";
import { fetchPart, find, paced } from "./dom.js";
import { morph } from "./morph.js";

const dayLength = 24 * 3600 * 1000;

/** @param {Element} link */
const dayOf = (link) => Date.parse(link.getAttribute("data-day") ?? "") / dayLength;

/**
 * Returns the link that a key leads to. In the calendar, left and right go by a week.
 * @param {Element[]} links in order of time
 * @param {Element} from
 * @param {string} key
 */
function neighbour(links, from, key) {
  const before = links.slice(0, links.indexOf(from));
  const after = links.slice(links.indexOf(from) + 1);
  const weekAway = (/** @type {Element} */ link) => Math.abs(dayOf(link) - dayOf(from)) >= 7;
  return {
    ArrowUp: before.at(-1) ?? from,
    ArrowDown: after[0] ?? from,
    ArrowLeft: before.findLast(weekAway) ?? before.at(-1) ?? from,
    ArrowRight: after.find(weekAway) ?? after[0] ?? from,
    Home: links[0],
    End: links.at(-1),
  }[key];
}

/** Each plot is one stop for Tab, and what has the focus in it shows its tooltip. */
function steerPlots() {
  const plotOf = (/** @type {Event} */ event) => event.target instanceof Element && event.target.closest(".plot");
  document.addEventListener("keydown", (event) => {
    const plot = plotOf(event);
    if (!plot || !(event.target instanceof Element) || event.altKey || event.metaKey) return;
    const to = neighbour([...plot.querySelectorAll("a")], event.target, event.key);
    if (!(to instanceof HTMLElement || to instanceof SVGElement)) return;
    event.preventDefault();
    to.focus();
  });
  document.addEventListener("focusin", (event) => {
    const plot = plotOf(event);
    if (!plot || !(event.target instanceof Element)) return;
    for (const link of plot.querySelectorAll("a")) link.tabIndex = link === event.target ? 0 : -1;
    find(".readout", HTMLElement, plot).textContent = event.target.getAttribute("title") ?? event.target.textContent;
  });
  document.addEventListener("focusout", (event) => {
    const plot = plotOf(event);
    if (plot) find(".readout", HTMLElement, plot).replaceChildren();
  });
}

export function startDashboard() {
  steerPlots();
  onChange(paced(async () => morph(find("main", HTMLElement), await fetchPart(location.href, "main")), 2000));
}
