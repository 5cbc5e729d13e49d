// A transcript page: its parts, and arriving at a message.

import { copy, find, report } from "./dom.js";
import { follow } from "./follow.js";
import { Heading } from "./heading.js";
import { Messages } from "./messages.js";
import { bindMoves } from "./moves.js";
import { Outline } from "./outline.js";
import { keepPlace } from "./place.js";
import { indexOf, Position, select } from "./position.js";

const titleHeight = 70;

export async function startReader() {
  const { id = "", api = "", at = "", heading: headingSource = "", hit = "" } = find("#reader", HTMLElement).dataset;
  const messages = new Messages();
  const position = new Position(messages);
  const outline = new Outline(() => indexOf(position.reading()));
  const heading = new Heading(headingSource, api);
  bindMoves(position, outline, hit);
  handleLinks();
  addEventListener("scroll", () => document.body.classList.toggle("scrolled", scrollY > titleHeight));

  async function arrive() {
    const index = /^#m(\d+)$/.exec(location.hash)?.[1] ?? at;
    if (index === "end") await position.goTo("end");
    else if (index !== at && !document.getElementById(`m${index}`)) reopen(index);
    else if (index !== "0") await position.goTo(Number(index));
  }
  // Unlike hashchange, this also comes when the same address is entered again. The browser scrolls to the fragment after it.
  addEventListener("popstate", () => requestAnimationFrame(() => arrive().catch(report)));
  await keepPlace({ place: () => position.place(), restore: (place) => position.restore(place), arrive }).catch(report);

  // What is not on screen waits until what is has been painted.
  requestAnimationFrame(() => setTimeout(() => {
    follow(id, position, outline, heading);
    messages.growOnScroll();
    outline.load().catch(report);
  }));
}

/**
 * Has the server open the page at a message, which may lie in a turn that a rewind undid.
 * @param {string} index
 */
function reopen(index) {
  const url = new URL(location.href);
  url.searchParams.set("at", index);
  url.hash = "";
  location.replace(url);
}

/** A link to a message that is on the page needs no new one. */
function handleLinks() {
  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("#outline a, a.index");
    if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const message = document.getElementById(link.hash.slice(1));
    if (!message) return;
    event.preventDefault();
    history.replaceState(history.state, "", link.href);
    if (link.matches(".index")) {
      select(message, "nearest");
      copy(link.href, "link");
    } else select(message, "start");
  });
}
