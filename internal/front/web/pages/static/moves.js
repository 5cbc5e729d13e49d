// The keys of a transcript.

import { nextCopyButton } from "./code.js";
import { addressWith, findAll, report, request, toast } from "./dom.js";
import { bind } from "./keys.js";
import { putAt, topOf } from "./place.js";
import { foldOf, indexOf, markCurrent, select, unfoldAround } from "./position.js";

/** @import { Outline } from "./outline.js" */
/** @import { Position } from "./position.js" */

/**
 * @param {Position} position
 * @param {Outline} outline
 * @param {string} hits the address that finds the next marked word
 */
export function bindMoves(position, outline, hits) {
  const { messages } = position;
  const message = () => findAll(".message:has(> .body > .result.current)")[0] ?? position.reading();

  /** @param {number} step */
  function move(step) {
    const all = messages.visible();
    const from = position.current()?.closest(".message");
    const next = from instanceof HTMLElement ? all[all.indexOf(from) + step] : messages.firstOnScreen();
    if (next) select(next, "nearest");
  }

  /** @param {number} step */
  function moveByTurn(step) {
    outline.neighbour(indexOf(position.reading()), step)?.click();
  }

  async function moveToHit() {
    const after = position.current() ? indexOf(position.current()) : indexOf(messages.firstOnScreen()) - 1;
    const response = await request(addressWith(hits, "after", Math.max(after, 0)));
    const index = Number(await response.text());
    if (index > 0) await position.goTo(index);
    else toast(new URLSearchParams(location.search).has("q") ? "No message has a searched word" : "No words were searched for");
  }

  function toggleFold() {
    const fold = foldOf(position.reading());
    fold?.toggleAttribute("open");
    const folded = fold?.closest(".message");
    if (folded instanceof HTMLElement && !fold?.open) select(folded, "nearest");
  }

  function toggleAll() {
    const folds = findAll("details", messages.list);
    const open = folds.some((fold) => !fold.hasAttribute("open"));
    const anchor = position.reading();
    const top = anchor ? topOf(anchor) : 0;
    for (const fold of folds) fold.toggleAttribute("open", open);
    const shown = anchor?.closest(".run:not([open])") ?? anchor?.closest(".message");
    if (!shown) return;
    putAt(shown, top);
    if (!open) shown.scrollIntoView({ block: "nearest" });
  }

  function copyCode() {
    const from = position.reading();
    const button = from && nextCopyButton(from);
    if (!button) {
      toast("This message has no code");
      return;
    }
    unfoldAround(button);
    button.focus();
    button.click();
  }

  /** @param {string} selector */
  function follow(selector) {
    const from = message();
    const links = from ? findAll(selector, from) : [];
    // A result's link comes after that of its call.
    (position.current()?.matches(".result") ? links.at(-1) : links[0])?.click();
  }

  // Tab and the keys below share one position.
  messages.list.addEventListener("focusin", (event) => {
    const focused = event.target instanceof Element && event.target.matches(":focus-visible") && event.target.closest(".message");
    if (focused instanceof HTMLElement) markCurrent(focused);
  });
  // Each search for a hit starts from where the one before has led.
  let seeking = Promise.resolve();
  bind(["j"], "Next message", () => move(1));
  bind(["k"], "Previous message", () => move(-1));
  bind(["n"], "Next turn", () => moveByTurn(1));
  bind(["p"], "Previous turn", () => moveByTurn(-1));
  bind(["m"], "Next marked word", () => {
    seeking = seeking.then(moveToHit).catch(report);
  });
  bind(["g"], "Start", () => position.goTo("start").catch(report));
  bind(["G", "f"], "End, and follow", () => position.goTo("end").catch(report));
  bind(["o"], "Fold or unfold", toggleFold);
  bind(["e"], "Fold or unfold all", toggleAll);
  bind(["c"], "Copy the message's next block of code", copyCode);
  bind(["v"], "View the message's raw text", () => follow(".raw"));
  bind(["l"], "Copy a link to the message", () => follow(".index"));
}
