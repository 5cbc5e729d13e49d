// The reader's place: it outlasts a reload and a visit to another page, which browsers manage only for pages that do not grow.

/** Names this entry of the tab's history. Its state cannot hold the place itself, being closed to changes when the page is left. */
function visit() {
  if (!history.state?.visit) history.replaceState({ visit: `${Date.now()} ${Math.random()}` }, "");
  return `place ${history.state.visit}`;
}

/** @returns {unknown} where this page was left, if it has been returned to */
function recall() {
  const [navigation] = performance.getEntriesByType("navigation");
  if (navigation instanceof PerformanceNavigationTiming && navigation.type === "navigate") return undefined;
  try {
    return JSON.parse(sessionStorage.getItem(visit()) ?? "null");
  } catch {
    return undefined; // storage is turned off
  }
}

/** @param {unknown} place */
function store(place) {
  try {
    sessionStorage.setItem(visit(), JSON.stringify(place));
  } catch (error) {
    if (error instanceof Error && error.name === "QuotaExceededError") sessionStorage.clear();
  }
}

/**
 * Goes back to where the page was left, or else arrives anew, and notes the place when it is left again.
 * @template Place
 * @param {{place: () => Place, restore: (place: Place) => Promise<void>, arrive: () => unknown}} page
 */
export async function keepPlace(page) {
  history.scrollRestoration = "manual";
  visit();
  addEventListener("hashchange", visit);
  const left = /** @type {Place | undefined} */ (recall());
  document.body.classList.toggle("returning", Boolean(left));
  try {
    await outlastFragment(left ? () => page.restore(left) : page.arrive);
  } finally {
    document.body.classList.remove("returning");
    addEventListener("pagehide", () => store(page.place()));
    // A hidden tab can be discarded without notice.
    document.addEventListener("visibilitychange", () => document.hidden && store(page.place()));
  }
}

/**
 * Browsers scroll to an address's fragment after scripts have run. So this goes again then, unless the reader has moved.
 * @param {() => unknown} go
 */
async function outlastFragment(go) {
  if (!location.hash) {
    await go();
    return;
  }
  let moved = false;
  const noteMove = () => {
    moved = true;
  };
  for (const type of ["wheel", "keydown", "pointerdown"]) addEventListener(type, noteMove, { once: true, passive: true });
  await go();
  if (document.readyState !== "complete") await new Promise((resolve) => addEventListener("load", resolve));
  await new Promise(requestAnimationFrame);
  if (!moved) await go();
}

/** @param {Element} element */
export const topOf = (element) => element.getBoundingClientRect().top;

/**
 * Scrolls so that an element is as far down the screen as it was.
 * @param {Element} element
 * @param {number} top
 * @returns {boolean} whether the page was long enough for that
 */
export function putAt(element, top) {
  // Even a scroll by nothing would stop one that is under way.
  if (Math.abs(topOf(element) - top) >= 0.5) scrollBy(0, topOf(element) - top);
  return topOf(element) - top < 1;
}

/** @param {Element} element */
export function isOnScreen(element) {
  const box = element.getBoundingClientRect();
  return box.bottom > 0 && box.top < innerHeight;
}
