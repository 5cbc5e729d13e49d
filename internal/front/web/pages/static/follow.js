// Following a session as its agent writes.

import { onChange } from "./changes.js";
import { find, paced, report, ServerError } from "./dom.js";
import { followMargin, scrollToEnd } from "./position.js";

/** @import { Heading } from "./heading.js" */
/** @import { Outline } from "./outline.js" */
/** @import { Position } from "./position.js" */

/**
 * @param {string} id
 * @param {Position} position
 * @param {Outline} outline
 * @param {Heading} heading
 */
export function follow(id, position, outline, heading) {
  const { messages } = position;
  const news = find("#news", HTMLElement);
  const gone = find("#gone", HTMLElement);
  news.addEventListener("click", () => position.goTo("end").catch(report));
  addEventListener("scroll", () => {
    if (position.isAtEnd()) news.hidden = true;
  });

  /**
   * A session that is not found has been removed, which is said once and for as long as it lasts.
   * @param {() => Promise<unknown>} work
   * @param {number} rest
   */
  const whileThere = (work, rest) => paced(async () => {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof ServerError && error.status === 404)) throw error;
      gone.hidden = false;
    }
  }, rest);

  let known = heading.counts();
  let rewritten = false;
  const updateFrame = whileThere(async () => {
    await heading.load();
    gone.hidden = true;
    const before = known;
    known = heading.counts();
    if (known.messages > before.messages && messages.hasMore("later")) news.hidden = false;
    if (known.turns === before.turns && !rewritten) return;
    rewritten = false;
    await outline.load();
  }, 1000);

  async function addNews() {
    if (messages.hasMore("later")) return;
    const wasAtEnd = position.isAtEnd();
    const before = scrollY;
    if (!(await messages.add("later"))) return;
    if (!wasAtEnd || scrollY < before - followMargin) news.hidden = position.isAtEnd();
    else if (messages.hasMore("later")) await position.jumpTo("end");
    else scrollToEnd();
  }
  const catchUp = whileThere(() => messages.inTurn(addNews), 50);
  const renew = whileThere(() => position.renew(), 200);

  /** @param {string} followed */
  function changed(followed) {
    if (followed === "") return;
    rewritten ||= followed === "rewritten";
    updateFrame();
    if (followed === "rewritten") renew();
    else catchUp();
  }
  messages.onStale = () => changed("rewritten");
  onChange(changed, id);
}
