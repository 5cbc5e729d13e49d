// Copying a block of code, output or changes.

import { copy, findAll, make, report, request } from "./dom.js";

/** What an edit's tool says of its success. */
const receipt = ".diff ~ .result:not(.failed) pre";

/** @param {HTMLElement} block */
async function copyBlock(block) {
  const whole = block.nextElementSibling;
  if (whole instanceof HTMLAnchorElement && whole.matches(".whole")) {
    const response = await request(whole.href);
    await copy(await response.text(), "whole text");
  } else if (block.matches(".diff")) {
    await copy(block.textContent ?? "", "diff");
  } else {
    await copy(block.textContent?.replace(/\n$/, "") ?? "", "text");
  }
}

/**
 * Gives each block its button, which lies outside it so that it does not scroll away.
 * The style sheet writes the label, so that it is not selected with the code.
 * @param {HTMLElement} part
 */
export function offerCopies(part) {
  for (const block of findAll("pre", part)) {
    block.tabIndex = 0; // so that keys can scroll it
    if (block.matches(receipt)) continue;
    const button = make("button", { className: "copy", type: "button", ariaLabel: "Copy", onclick: () => copyBlock(block).catch(report) });
    block.before(make("div", { className: "corner" }, button));
  }
}

/**
 * Returns the button of a message's first block, or of the one after that which has the focus.
 * @param {HTMLElement} message
 */
export function nextCopyButton(message) {
  const buttons = findAll(".copy", message);
  return buttons[buttons.findIndex((button) => button.matches(":focus")) + 1] ?? buttons[0];
}
